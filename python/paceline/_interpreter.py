"""Tells the sampler what only Python can see of a body."""

import gc
import sys
from pathlib import Path
from types import FrameType

from paceline import _allocators, _core

SMALL_OBJECT_BYTES = 32
# Their frames lie between a CUDA call and the code that a reader would change.
FRAMEWORKS = {"torch", "triton", "cupy", "cupyx", "cuda", "jax", "numba", "paceline", "contextlib"}


def heap_bytes() -> float:
    """Python keeps small objects apart from malloc's heap, and counts them only by number."""
    gc.collect()
    return sys.getallocatedblocks() * SMALL_OBJECT_BYTES


def caller() -> tuple[str, str]:
    frame: FrameType | None = sys._getframe()
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in FRAMEWORKS:
        frame = frame.f_back
    if frame is None:
        return "", ""
    code = frame.f_code
    texts = code.co_name, f"{Path(code.co_filename).name}:{frame.f_lineno}"
    function, place = (text.encode(errors="backslashreplace").decode() for text in texts)
    return "the test's body" if function == "<lambda>" else function, place


def connect() -> None:
    peak = _allocators.Peak()
    _core.set_interpreter(heap_bytes, _allocators.held_bytes, peak.begin, peak.end, caller)
