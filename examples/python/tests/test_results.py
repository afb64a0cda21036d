"""Ordinary tests, which know nothing of Paceline.

paceline check --trace --baselines baselines --suite unit -- pytest tests
"""

import ops
import pytest
import torch


@pytest.mark.parametrize("size", [1000, 1 << 20, 1 << 24])
def test_swiglu(size: int) -> None:
    gate, up = torch.randn(2, size, device="cuda")
    torch.testing.assert_close(ops.swiglu(gate, up), torch.nn.functional.silu(gate) * up)


@pytest.mark.parametrize("length", [64, 1024])
def test_attention_weights_sum_to_one(length: int) -> None:
    queries, keys = torch.randn(2, 8, length, 128, device="cuda")
    sums = ops.attention_weights(queries, keys).sum(-1)
    torch.testing.assert_close(sums, torch.ones_like(sums))
