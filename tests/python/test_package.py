"""The Python package, installed by pip from a git URL, under pytest and the tool."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import COMPILER_CACHE, SOURCE, Scratch, main

FAULTS = """
import os, unittest, paceline, pytest

def timed(label=""):
    return paceline.host(label).samples(3).measure(lambda: 1)

@pytest.fixture
def broken_teardown():
    yield
    raise OSError("in the teardown")

def test_assertion():
    timed()
    assert 1 + 1 == 3
def test_body(): paceline.host().measure(lambda: 1 / 0)
def test_no_function(): paceline.host().measure(1)
def test_teardown(broken_teardown): timed()
def test_crash(): os.abort()
def test_idle(): pass
def test_twice(): timed(), timed()
def test_option(): paceline.host().cold_cache().measure(lambda: 1)
def test_skips(): pytest.skip("no time")
@pytest.mark.skip(reason="marked")
def test_marked(): timed()
@pytest.mark.xfail(reason="known")
def test_xfail(): timed(), 1 / 0
def test_gpu(): paceline.gpu().measure(lambda: 1), 1 / 0
class TestOld(unittest.TestCase):
    def test_part(self):
        timed()
        with self.subTest(): self.fail("in a part")
def test_some_parts(subtests):
    with subtests.test(): timed()
    with subtests.test(): pytest.skip("no time")
def test_no_parts(subtests):
    with subtests.test(): pytest.skip("no time")
async def serve(): pass
async def stream(): yield
def test_async(): paceline.host().measure(serve)
def test_async_generator(): paceline.host().measure(stream)
def test_generator(): paceline.host().reset(lambda: (i for i in "ab")).measure(dict)
def test_last(): assert timed("label").samples == 3
"""
SWEEP = """
import os, paceline, pytest
open("starts", "a").write("x")

@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("thing", [object()])
def test_sum(shape, thing):
    meter = paceline.host().samples(3)
    meter.counter("steps", lambda: int(os.environ.get("STEPS", 1))).measure(lambda: sum(shape))
"""
DATA = """
import paceline, pytest
FILES = [["/one/data/a.mtx"]]

@pytest.mark.parametrize("path", FILES, ids=["a"])
def test_first(path):
    #path.append("read")
    paceline.host().samples(3).measure(dict)

@pytest.mark.parametrize("path", FILES, ids=["a"])
def test_second(path):
    paceline.host().samples(3).measure(dict)
"""
# Real times would be the machine's mood. By this clock everything takes a second.
STEADY_CLOCK = """
#include <time.h>
extern "C" int clock_gettime(clockid_t, timespec* time) noexcept {
  static thread_local time_t now = 0;
  *time = {++now, 0};
  return 0;
}
"""
OPTIONS = """
from datetime import timedelta
import paceline

def test_options():
    calls = []
    meter = paceline.host("ours").samples(4).bytes(8).flops(2).budget(timedelta(seconds=2))
    meter.tolerance_percent(1).wall_tolerance_percent(20).at_most(1.5, "theirs").first_call()
    meter.ignore("waits")
    meter.counter("n", lambda: 7, 5).reset(lambda stream: calls.append(stream))
    meter.measure(lambda kept="body": calls.append(kept))
    assert calls[:4] == [0, "body", 0, "body"]
    paceline.host("theirs").measure(dict)
"""

KEEPING = """
import collections, logging, paceline, pytest, warnings

@pytest.mark.parametrize("most", [1, 300, None])
def test_keeps(most):
    kept = collections.deque(maxlen=most)
    def cycle():
        kept.append({"step": [object()]})
        kept[-1]["self"] = kept[-1]
    paceline.host().samples(50).reset(dict).measure(cycle)

def test_tells(caplog):
    with pytest.warns(DeprecationWarning):
        paceline.host().samples(50).measure(
            lambda: (warnings.warn("old", DeprecationWarning), logging.getLogger("a").warning("slow")))
    assert caplog.messages == ["slow"]
"""
UNPRINTED = """
import os, paceline, pytest

class Shape:
    def __init__(self, rows): self.rows, self.owner = rows, object()

@pytest.mark.parametrize("shape", [Shape(int(os.environ["ROWS"]))])
def test_rows(shape):
    paceline.host().samples(3).measure(dict)
"""
TRACED = """
import cProfile, paceline, sys

def test_traced():
    seen = set()
    def body(): pass
    def after(): pass
    sys.settrace(lambda frame, *_: seen.add(frame.f_code.co_name))
    with cProfile.Profile() as profile:
        paceline.host().samples(3).measure(body)
        after()
    sys.settrace(None)
    profiled = {getattr(each.code, "co_name", "") for each in profile.getstats()}
    assert seen & {"body", "after"} == profiled & {"body", "after"} == {"after"}
"""
UNSTABLE = """
import os, paceline, pytest
HERE = os.path.dirname(__file__)

@pytest.mark.parametrize("a", [HERE + "/a.mtx", "s3://no such/route", "0xffffffff", object(), object()], ids=str)
@pytest.mark.parametrize("b", [HERE + "/b.mtx"])
def test_solve(a, b): paceline.host().samples(3).measure(dict)
"""
RERUN = """
import paceline, pytest
tries = []

@pytest.mark.flaky(reruns=2)
@pytest.mark.parametrize("when", ["before", "after", "always"])
def test_flaky(when):
    tries.append(when)
    assert tries.count("before") != 1
    paceline.host().samples(3).measure(dict)
    assert tries.count(when) > 1 and when != "always"
"""
LATE = """
import sys

def test_first(): pass
def test_unloaded(): assert "paceline._core" not in sys.modules
def test_late():
    import paceline
    paceline.host().samples(3).measure(dict)
"""
IMPORTING = """
import paceline

def measure(module):
    paceline.host().samples(3).counter("steps", lambda: module.STEPS).measure(lambda: 1)
def test_mylib(): measure(__import__("mylib"))
def test_helper(): measure(__import__("helper"))
"""
ALLOCATORS = """
import sys, types
from paceline import _allocators

stats = {"current": 100, "peak": 900, "allocated": 1}
sys.modules["torch"] = types.SimpleNamespace(cuda=types.SimpleNamespace(
    is_initialized=lambda: True,
    memory_stats_as_nested_dict=lambda: {"requested_bytes": {"all": stats}},
    reset_peak_memory_stats=lambda: stats.update(peak=stats["current"])))
peak = _allocators.Peak()
peak.begin()
stats["peak"] += 40
print(peak.end(), _allocators.held_bytes())
"""


def repository_of_the_sdist(folder):
    """So one build shows that the sdist is whole, and that pip installs from git."""
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "build"], check=True)
    subprocess.run([PYTHON, "-m", "build", "--sdist", "--outdir", folder, SOURCE], check=True)
    shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder / "sdist")
    (source,) = (folder / "sdist").iterdir()
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Paceline"]):
        subprocess.run(git + step, check=True)
    return source


def setUpModule():
    global PYTHON, SDIST
    if sys.version_info < (3, 10):
        raise unittest.SkipTest("the package needs Python 3.10")
    folder = tempfile.TemporaryDirectory(prefix="paceline venv ")
    unittest.addModuleCleanup(folder.cleanup)
    subprocess.run([sys.executable, "-m", "venv", folder.name], check=True)
    PYTHON = Path(folder.name) / "bin/python"
    SDIST = repository_of_the_sdist(Path(folder.name))
    subprocess.run(
        [
            PYTHON,
            "-m",
            "pip",
            "install",
            "--quiet",
            "git+" + SDIST.as_uri(),
            "pytest",
            "pytest-xdist",
            "pytest-rerunfailures",
            "-Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_GTest=ON",
        ],
        env=os.environ | COMPILER_CACHE,
        check=True,
    )


class Package(Scratch):
    def environment(self, **more):
        return super().environment(CUDA_VISIBLE_DEVICES="-1", **more)

    def tool(self, *arguments, **options):
        return self.execute(PYTHON.with_name("paceline"), *arguments, **options)

    def pytest(self, text, *arguments):
        (self.folder / "test_a.py").write_text(text)
        return ["--", PYTHON, "-m", "pytest", *arguments]

    def test_faults_and_skips_carry_over(self):
        (self.folder / "test_b.py").write_text("import pytest\npytest.importorskip('absent')\n")
        run = self.check(*self.pytest(FAULTS), expect=2)
        expected = {
            "test_assertion": ("error", "test_a.py:14: assert (1 + 1) == 3"),
            "test_body": ("error", "ZeroDivisionError"),
            "test_no_function": ("error", "measure() takes a function"),
            "test_teardown": ("error", "in the teardown"),
            "test_crash": ("error", "crashed with signal 6"),
            "test_idle": ("error", "never called measure()"),
            "test_twice": ("error", "measured twice"),
            "test_option": ("error", "cold_cache() is about the GPU"),
            "TestOld::test_part": ("error", "in a part"),
            "test_async": ("error", "whose work never runs"),
            "test_async_generator": ("error", "whose work never runs"),
            "test_generator": ("error", "whose work never runs"),
            "test_skips": ("skipped", "no time"),
            "test_some_parts": ("new", ""),
            "test_no_parts": ("skipped", "no time"),
            "test_marked": ("skipped", "marked"),
            "test_xfail": ("skipped", "known"),
            "test_gpu": ("unavailable", ""),
            "test_last/label": ("new", ""),
        }
        expected = {"test_a.py::" + name: each for name, each in expected.items()}
        expected["test_b.py"] = ("skipped", "absent")
        self.assertEqual(run.verdicts, {name: each[0] for name, each in expected.items()})
        for name, (_, reason) in expected.items():
            self.assertIn(reason, run.cases[name]["reason"])
        self.check(*self.pytest(FAULTS, "test_b.py"), expect=77)
        run = self.check("--gpu", "--strict", *self.pytest(FAULTS), expect=3)
        self.assertEqual(set(run.verdicts.values()), {"unavailable"})

    def test_a_broken_suite_and_parallel_tests_are_errors(self):
        self.assertIn("absent", self.check(*self.pytest("import absent"), expect=2).text)
        self.assertIn("Add -n0", self.check(*self.pytest(OPTIONS, "-n2"), expect=2).text)

    def test_a_way_to_distribute_tests_is_no_fault_without_workers(self):
        run = self.check(*self.pytest(DATA, "--dist=loadfile"))
        self.assertEqual(list(run.verdicts.values()), ["new"] * 2)

    def test_plain_pytest_imports_the_native_module_only_to_measure(self):
        run = self.execute(*self.pytest(LATE)[1:], expect=0)
        self.assertRegex(run.text, r"test_a.py::test_late  wall .*\s+=+ 3 passed")

    def test_the_sdist_has_the_whole_of_the_examples(self):
        listed = self.git("ls-files", "examples", cwd=SOURCE).text.splitlines()
        self.assertTrue(any("/baselines/" in each for each in listed))
        self.assertEqual([each for each in listed if not (SDIST / each).exists()], [])

    def test_an_unchanged_suite_takes_one_process_and_a_changed_one_fails(self):
        command = self.pytest(SWEEP.replace("SHAPES", "[(1, 2), (3, 4)]"))
        steady = self.steady()
        command = steady + command
        self.update(*command, expect=0)
        (self.folder / "starts").unlink()
        run = self.check("--strict", *command, expect=0, PACELINE_VERBOSE=1)
        self.assertEqual((self.folder / "starts").read_text(), "x")
        self.assertIn("test_sum[thing0-shape1] (<object object at ?>, (3, 4))", run.text)
        self.assertIn('counter "steps" 2', self.check(*command, expect=1, STEPS=2).text)
        run = self.check(*steady, *self.pytest(SWEEP.replace("SHAPES", "[(3, 4), (1, 2)]")))
        self.assertEqual(list(run.verdicts.values()), ["pass"] * 2)

    def test_parameters_from_a_set_keep_their_order(self):
        shapes = "{(name,) for name in 'abcdef'}"
        command = self.pytest(SWEEP.replace("SHAPES", shapes).replace("sum(shape))", "1)"))
        one, other = ([each["sweep"] for each in self.check(*command).cases.values()] for _ in "ab")
        self.assertEqual((len(one), one), (6, other))

    def test_a_tracer_pauses_only_while_the_tool_times_a_body(self):
        command = self.pytest(TRACED)
        self.assertEqual(self.check(*command).verdicts, {"test_a.py::test_traced": "new"})
        self.execute(*command[1:], expect=1)

    def test_a_name_holds_no_folder_and_no_address(self):
        ids = ["?/a.mtx", "s3://no such/route", "0xffffffff", "<object object at ?>"]
        names = [f"test_a.py::test_solve[?/b.mtx-{each}]" for each in [*ids, ids[-1] + "-2"]]
        self.assertEqual(self.check(*self.pytest(UNSTABLE)).verdicts, dict.fromkeys(names, "new"))

    def test_the_last_run_of_a_test_counts(self):
        run = self.check(*self.pytest(RERUN), expect=2)
        verdicts = {name.split("[")[1]: each for name, each in run.verdicts.items()}
        self.assertEqual(verdicts, {"before]": "new", "after]": "new", "always]": "error"})
        self.assertIn("!= 'always'", run.text)

    def test_each_checkout_imports_its_own_code_or_is_an_error(self):
        for side, steps in [("old", 1), ("new", 2)]:
            for module in ("src/mylib/__init__.py", "lib/helper.py"):
                (self.folder / side / module).parent.mkdir(parents=True)
                (self.folder / side / module).write_text(f"STEPS = {steps}")
            (self.folder / side / "test_a.py").write_text(IMPORTING)
        self.steady()
        clock = "LD_PRELOAD=clock.so"
        options = [
            "--suite",
            "s",
            "--host",
            "--env",
            clock,
            "--env",
            f"LD_LIBRARY_PATH={self.folder}",
        ]
        report = self.folder / "out.json"
        compare = [
            "compare",
            "old",
            "new",
            "--json",
            report,
            *options,
            "--",
            PYTHON,
            "-m",
            "pytest",
        ]
        installed = f"{self.folder}/new/src:{self.folder}/new/lib"  # As `pip install -e` does.
        run = self.tool(*compare, "-k", "mylib", report=report, expect=1, PYTHONPATH=installed)
        self.assertEqual(run.verdicts, {"test_a.py::test_mylib": "regressed"})
        run = self.tool(*compare, "-k", "helper", expect=2, PYTHONPATH=installed)
        self.assertRegex(run.text, "helper was imported from .*new/lib")

    def test_a_profiler_gets_only_the_test_of_its_case(self):
        ncu = self.folder / "ncu"
        ncu.write_text('#!/bin/sh\nshift 7; exec "$@"')
        ncu.chmod(0o755)
        command = ["--suite", "s", "--host", "--with", ncu, *self.pytest(FAULTS)]
        run = self.tool("profile", "s.test_a.py::test_last/label", *command, expect=0)
        self.assertIn(" 1 passed in ", run.text)

    def steady(self):
        (self.folder / "clock.cpp").write_text(STEADY_CLOCK)
        self.execute("c++", "-shared", "-fPIC", "-o", "clock.so", "clock.cpp", expect=0)
        return ["--env", "LD_PRELOAD=./clock.so"]

    def test_a_value_outlasts_its_arguments_name_its_folder_and_other_tests(self):
        steady = self.steady()
        self.update(*steady, *self.pytest(DATA), expect=0)
        changed = DATA.replace("path", "file").replace("/one/", "/two/").replace("#", "")
        run = self.check("--strict", *steady, *self.pytest(changed), expect=0)
        self.assertEqual(list(run.verdicts.values()), ["pass"] * 2)

    def test_a_file_that_is_skipped_or_broken_speaks_for_its_cases(self):
        steady = self.steady()
        (self.folder / "test_b.py").write_text(DATA)
        self.update(*steady, *self.pytest(DATA), expect=0)
        run = self.check(*steady, *self.pytest("import pytest; pytest.importorskip('absent')"))
        self.assertIn("absent", run.cases["test_a.py::test_first[a]"]["reason"])
        self.assertNotIn("test_a.py", run.cases)
        broken = self.pytest("import absent", "--continue-on-collection-errors")
        run = self.check(*steady, *broken, expect=2)
        self.assertIn("absent", run.cases["test_a.py"]["reason"])
        self.assertEqual(run.verdicts["test_b.py::test_second[a]"], "pass")

    def test_options_reach_the_protocol(self):
        self.execute(*self.pytest(OPTIONS)[1:], expect=0, PACELINE_OUTPUT="lines")
        ours = json.loads((self.folder / "lines").read_text().splitlines()[0])
        self.assertEqual(ours["limits"].pop("at_most")[0]["case"], "test_a.py::test_options/theirs")
        self.assertEqual(
            ours["limits"],
            {
                "tolerance_percent": 1,
                "wall_tolerance_percent": 20,
                "budget_us": 2e6,
                "first_call": True,
                "ignore": ["waits"],
                "counter_tolerance_percent": {"n": 5},
            },
        )
        self.assertEqual((ours["bytes"], ours["flops"], len(ours["wall_us"])), (8, 2, 4))
        self.assertEqual(ours["gauges"]["counters"], {"n": 7})

    def test_kept_objects_leak_but_no_cache_or_garbage(self):
        self.execute(*self.pytest(KEEPING)[1:], expect=0, PACELINE_OUTPUT="lines")
        lines = map(json.loads, (self.folder / "lines").read_text().splitlines())
        self.assertEqual(
            [each["gauges"]["leaked_heap_bytes"] > 0 for each in lines], [False, False, True, False]
        )

    def test_a_value_without_a_repr_cannot_change_unseen(self):
        command = self.steady() + self.pytest(UNPRINTED)
        self.update(*command, expect=0, ROWS=800)
        self.check("--strict", *command, expect=0, ROWS=800)
        self.assertIn("does not print", self.check(*command, expect=4, ROWS=200).text)

    def test_a_peak_is_on_top_of_what_pytorch_held(self):
        self.assertEqual(self.execute(PYTHON, "-c", ALLOCATORS, expect=0).text, "40 100\n")

    def test_every_option_of_cxx_is_there(self):
        header = (SOURCE / "harness/include/paceline/meter.hpp").read_text().split("private:")[0]
        options = {each.split("(")[0] for each in header.split("Meter& ")[1:]}
        listed = self.execute(
            PYTHON, "-c", "import paceline; print(*dir(paceline.Meter))", expect=0
        )
        self.assertLessEqual(options, set(listed.text.split()))

    def test_plain_pytest_and_a_script_print_and_judge_nothing(self):
        for more in ([], ["-n1"]):
            run = self.execute(
                *self.pytest(FAULTS, "-k", "last or idle or gpu", *more)[1:], expect=0
            )
            self.assertRegex(
                run.text, r"test_a.py::test_last/label  wall .*\s+=+ 2 passed, 1 skipped"
            )
        script = "import paceline; paceline.host('sum').measure(lambda: 1 + 1)"
        self.assertIn("/sum  wall", self.execute(PYTHON, "-c", script, expect=0).text)

    def test_it_needs_no_other_package_and_has_its_probe(self):
        self.assertIn("Requires: \n", self.execute(PYTHON, "-m", "pip", "show", "paceline").text)
        self.assertIn("GPU", self.tool("doctor", expect=3).text)


if __name__ == "__main__":
    main()
