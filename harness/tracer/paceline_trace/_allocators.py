"""What PyTorch and CuPy hand out of pools of their own, which the driver does not see.

Neither is imported here: a framework that the tests have not imported holds nothing.
"""

from __future__ import annotations

import sys
from contextlib import ExitStack
from typing import Any


def torch_gpu() -> Any:
    """Its `torch.cuda`, once PyTorch has started to use a GPU."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return cuda if cuda is not None and cuda.is_initialized() else None


def _torch_bytes(which: str) -> int:
    if (cuda := torch_gpu()) is None:
        return 0
    stats = cuda.memory_stats_as_nested_dict()
    # What was allocated depends on which blocks the cache had. Only its own allocator counts requests.
    key = (
        "requested_bytes"
        if stats.get("requested_bytes", {}).get("all", {}).get("allocated")
        else "allocated_bytes"
    )
    return int(stats[key]["all"][which])


def held_bytes() -> float:
    cupy = sys.modules.get("cupy")
    return _torch_bytes("current") + (cupy.get_default_memory_pool().used_bytes() if cupy else 0)


class Peak:
    """The most that the pools hand out between `begin` and `end`, on top of what they had."""

    def __init__(self) -> None:
        self.torch_start = self.cupy_now = self.cupy_most = 0
        self.hooks = ExitStack()

    def begin(self) -> None:
        self.hooks.close()  # The body may have raised an exception.
        self.torch_start, self.cupy_now, self.cupy_most = _torch_bytes("current"), 0, 0
        if cuda := torch_gpu():
            cuda.reset_peak_memory_stats()
        if cupy := sys.modules.get("cupy"):
            methods = {
                "name": "paceline",
                "malloc_postprocess": lambda _, mem_size, **__: self.count(mem_size),
                "free_postprocess": lambda _, mem_size, **__: self.count(-mem_size),
            }
            self.hooks.enter_context(type("Hook", (cupy.cuda.MemoryHook,), methods)())

    def count(self, change: int) -> None:
        self.cupy_now += change
        self.cupy_most = max(self.cupy_most, self.cupy_now)

    def end(self) -> float:
        self.hooks.close()
        return _torch_bytes("peak") - self.torch_start + self.cupy_most
