"""Gates a Triton kernel through Paceline's measurement protocol: one line of JSON for each case."""

import json
import os

import torch
import triton
import triton.language as tl
from triton.testing import do_bench


@triton.jit
def softmax_kernel(out: tl.tensor, values: tl.tensor, width: tl.constexpr) -> None:
    places = tl.program_id(0) * width + tl.arange(0, width)
    row = tl.load(values + places)
    weights = tl.exp(row - tl.max(row))
    tl.store(out + places, weights / tl.sum(weights))


def measure(rows: int, width: int) -> dict[str, object]:
    if not torch.cuda.is_available():
        return {"unavailable": "PyTorch sees no GPU"}
    # Where buffers lie can change a time, so each attempt moves them.
    _shift = torch.empty(int(os.environ.get("PACELINE_ATTEMPT", "0")) * 3_000_000, device="cuda")
    values = torch.randn(rows, width, device="cuda")
    out = torch.empty_like(values)
    milliseconds = do_bench(lambda: softmax_kernel[(rows,)](out, values, width), return_mode="all")
    if not torch.allclose(out, torch.softmax(values, dim=1), atol=1e-6):
        return {"error": "the result is wrong"}
    return {
        "device": {"name": torch.cuda.get_device_name()},
        "timer": "events",
        "cache": "cold",
        "bytes": 2 * values.nbytes,
        "gpu_us": [1e3 * each for each in milliseconds],
    }


with open(os.environ.get("PACELINE_OUTPUT", "/dev/stdout"), "a") as output:
    for width in (1024, 4096):
        print(
            json.dumps({"case": f"softmax/{width}"} | measure(32768, width)),
            file=output,
            flush=True,
        )
