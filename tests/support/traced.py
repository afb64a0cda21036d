"""A Python library with tests of its own, on the stand-in for the driver."""

import os
import subprocess
import sys
import textwrap
import unittest

from support import BUILD, Scratch

DRIVER = BUILD / "tests/stand_in/libcuda.so.1"
PYTHON = os.environ.get("TEST_PYTEST_PYTHON", sys.executable)
GPU = """
import ctypes
_gpu = ctypes.CDLL("libcuda.so.1")
_gpu.gpu_allocate.restype = ctypes.c_long
def launch(name, us=100, block=256, local=0, stream=1):
    _gpu.gpu_launch(name.encode(), us, block, local, stream)
def upload(size): _gpu.gpu_upload(ctypes.c_long(size), 1)
def download(size): _gpu.gpu_download(ctypes.c_long(size), 1)
def copy(size): _gpu.gpu_copy(ctypes.c_long(size), 1)
def fill(): _gpu.gpu_fill(1)
def allocate(size): return _gpu.gpu_allocate(ctypes.c_long(size))
def free(address): _gpu.gpu_free(ctypes.c_long(address))
def __getattr__(name): return getattr(_gpu, "gpu_" + name)
"""
LIBRARY = """
import gpu

def norm(size):
    gpu.launch("norm_kernel")

def scan(size):
    workspace = gpu.allocate(size * 1_000_000)
    gpu.launch("scan_kernel")
    gpu.free(workspace)
"""
TESTS = """
import gpu
import pytest
import mylib

@pytest.fixture
def size():
    mylib.norm(1)
    return 4

@pytest.mark.parametrize("n", [1, 2, 3])
def test_norm(n):
    gpu.upload(100)
    mylib.norm(n)
    gpu.download(100)

def test_scan(size):
    mylib.scan(size)

def test_no_gpu():
    pass
"""


def needs(module):
    has_it = subprocess.run([PYTHON, "-c", "import " + module], capture_output=True).returncode == 0
    return unittest.skipUnless(has_it, f"needs TEST_PYTEST_PYTHON, a Python that has {module}")


class Traced(Scratch):
    def environment(self, **more):
        own = {
            "LD_LIBRARY_PATH": DRIVER.parent,
            "PACELINE_CUPTI_LIBRARY": DRIVER,
            "PYTHONPATH": os.pathsep.join([str(self.folder), str(self.folder / "site-packages")]),
            "PYTHONDONTWRITEBYTECODE": 1,
        }
        return super().environment(**own | more)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(textwrap.dedent(text))

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        self.assertIn(old, text)
        (self.folder / name).write_text(text.replace(old, new))

    def append(self, name, text):
        self.write(name, (self.folder / name).read_text() + textwrap.dedent(text))

    def values(self, case):
        return self.stored()["cases"][case]["references"][0]

    def findings(self, run):
        return [line for line in run.text.splitlines() if line.startswith("REGRESSED")]


@needs("pytest")
class TracedPytest(Traced):
    def setUp(self):
        super().setUp()
        self.write("site-packages/gpu.py", GPU)
        self.write("mylib/__init__.py", LIBRARY)
        self.write("tests/test_ops.py", TESTS)
        self.write("pytest.ini", "[pytest]\naddopts = -q -p no:cacheprovider\n")

    def pytest(self, *arguments):
        return ["--trace", "--", PYTHON, "-m", "pytest", *arguments]

    def record_trace(self, *options):
        return self.update(*options, *self.pytest(), expect=0)

    def check_trace(self, *arguments, expect=0, **environment):
        return self.check("--strict", *self.pytest(*arguments), expect=expect, **environment)

    def plant(self, line):
        """Adds a line to the library's norm."""
        self.edit("mylib/__init__.py", "def norm(size):\n", f"def norm(size):\n    {line}\n")
