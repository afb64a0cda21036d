"""How much memory is taken from PyTorch's pool, and by which stacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._allocators import torch_gpu

MOST_EVENTS = 100_000
MOST_STACKS = 64
MOST_FRAMES = 24


def _pool() -> Any:
    """Its `torch.cuda`, if PyTorch uses a GPU with its own allocator."""
    cuda = torch_gpu()
    return cuda if cuda and cuda.get_allocator_backend() == "native" else None


def taken_bytes() -> int:
    """All that has been asked of the pool. The peak of a test's reference can hide a workspace."""
    cuda = _pool()
    return cuda.memory_stats_as_nested_dict()["requested_bytes"]["all"]["allocated"] if cuda else 0


@contextmanager
def pool_uses(is_wanted: bool) -> Iterator[list[dict[str, Any]]]:
    """The list is filled when the block ends. It is slow, so only a repeated test is asked."""
    uses: list[dict[str, Any]] = []
    cuda = _pool() if is_wanted else None
    if cuda is None:
        yield uses
        return
    cuda.memory._record_memory_history(context="alloc", stacks="python", max_entries=MOST_EVENTS)
    try:
        yield uses
        traces = cuda.memory._snapshot()["device_traces"]
    finally:
        cuda.memory._record_memory_history(None)
    sizes: Counter[tuple[tuple[str, str, int], ...]] = Counter()
    for event in (each for trace in traces for each in trace if each["action"] == "alloc"):
        frames = event.get("frames", [])[:MOST_FRAMES]
        sizes[tuple((f["filename"], f["name"], f["line"]) for f in frames)] += event["size"]
    for stack, size in sizes.most_common(MOST_STACKS):
        lines = [{"file": file, "function": name, "line": line} for file, name, line in stack]
        uses.append({"bytes": size, "stack": lines})
