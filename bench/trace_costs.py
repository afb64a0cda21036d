#!/usr/bin/env python3
"""What a trace costs the host, on the stand-in for the driver: so without CUPTI's own share.

    bench/trace_costs.py BUILD

It needs pytest, and the target trace_loop.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = 10_000
LIBRARY = """
import ctypes
gpu = ctypes.CDLL("libcuda.so.1")
def prepare(n): gpu.gpu_fill(1); gpu.gpu_upload(ctypes.c_long(n), 1)
def forward(n): [gpu.gpu_launch(f"forward_{(n + i) % 50}".encode(), 20, 256, 0, 1) for i in range(3)]
def backward(n): gpu.gpu_launch(b"backward", 40, 256, 0, 1); gpu.gpu_wait()
"""
TEST_FILE = f"""
import mylib, pytest
@pytest.mark.parametrize("n", range({TESTS}))
def test_step(n):
    mylib.prepare(n); mylib.forward(n); mylib.backward(n)
"""


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    driver = build / "tests/stand_in/libcuda.so.1"
    own = {"LD_LIBRARY_PATH": str(driver.parent), "PACELINE_CUPTI_LIBRARY": str(driver)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(what: str, *command: object) -> None:
            start = time.monotonic()
            words = [str(word) for word in command]
            done = subprocess.run(
                words, cwd=folder, env=os.environ | own, capture_output=True, text=True
            )
            lines = done.stdout.splitlines()
            said = next((line for line in lines if " launches: " in line), lines[-1])
            print(f"{what}: {time.monotonic() - start:.1f} s; {said}", flush=True)

        def tool(verb: str, suite: str) -> list[object]:
            return [build / "bin/paceline", verb, "--baselines", "baselines", "--suite", suite]

        loop = build / "bench/trace_loop"
        run("plain loop", loop, 1_000_000)
        for count in (100_000, 1_000_000, 10_000_000):
            run("traced loop", *tool("check", "loop"), "--trace", "--", loop, count)

        (folder / "mylib.py").write_text(LIBRARY)
        (folder / "test_steps.py").write_text(TEST_FILE)
        pytest = [sys.executable, "-m", "pytest", "-q"]
        run("plain pytest", *pytest)
        run("recording", *tool("update", "unit"), "--trace", "--", *pytest)
        run("traced pytest", *tool("check", "unit"), "--trace", "--results", "kept", "--", *pytest)
        run("judging alone", *tool("check", "unit"), "--from", "kept")
        size = (folder / "baselines/test-gpu/unit.json").stat().st_size
        print(f"baseline of {TESTS} tests: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
