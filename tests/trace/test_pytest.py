"""A library's pytest tests, traced: what fails, and what stays quiet."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from support import main
from traced import DRIVER, LIBRARY, PYTHON, TracedPytest, needs

NORM = [f"tests/test_ops.py::test_norm[{n}]" for n in (1, 2, 3)]
SCAN = "tests/test_ops.py::test_scan"
KERNELS = ["kernel:norm_kernel", "kernel:scan_kernel"]
LAUNCH = 'gpu.launch("norm_kernel")'
SOURCES = """
from pathlib import Path
@pytest.mark.parametrize("given", [mylib.Config(), Path(__file__)])
def test_given(given): mylib.norm(1)
class TestClass:
    def test_method(self): mylib.norm(1)
"""
INDIRECT = """
import json, pathlib, mylib, pytest
from util import times as count
from mylib import norm as op

@pytest.fixture
def one(): return 1

def run(times): [mylib.norm(1) for _ in range(times)]
def test_helper(): run(count())
def test_alias(): op(1)
@pytest.mark.times(1)
def test_mark(request): run(request.node.get_closest_marker("times").args[0])
def test_by_name(request): run(request.getfixturevalue("one"))
def test_data(): run(json.loads(pathlib.Path("tests/data/times.json").read_text()))
def documented():
    '''
    >>> mylib.norm(1)
    '''
"""
MOCKS = """
import mylib, pytest
from unittest import mock

@pytest.fixture(scope="module", autouse=True)
def opened():
    with mock.patch("builtins.open") as opened, mock.patch("os.open"), mock.patch("os.urandom"):
        yield opened

def test_first(): mylib.norm(1)
def test_second(opened): mylib.norm(1); opened.assert_not_called()
"""
# As much of PyTorch's allocator as the plugin reads. Its tensors are freed at once.
TORCH = """
import sys, traceback, types
requested = {"current": 0, "peak": 0, "allocated": 0}
events = []

def empty(size):
    requested.update(peak=max(requested["peak"], size), allocated=requested["allocated"] + size)
    stack = traceback.extract_stack()[::-1]
    frames = [{"filename": f.filename, "name": f.name, "line": f.lineno} for f in stack]
    events.append({"action": "alloc", "size": size, "frames": frames})

def reference(): empty(100_000_000)

cuda = types.SimpleNamespace(
    is_initialized=lambda: requested["allocated"] > 0,
    get_allocator_backend=lambda: "native",
    memory_stats_as_nested_dict=lambda: {"requested_bytes": {"all": requested}},
    reset_peak_memory_stats=lambda: requested.update(peak=0),
    memory=types.SimpleNamespace(
        _record_memory_history=lambda *_, **__: events.clear(),
        _snapshot=lambda: {"device_traces": [list(events)]},
    ),
)
"""


class Recording(TracedPytest):
    def test_only_the_librarys_work_in_a_tests_call_is_stored(self):
        self.assertIn("5 passed", self.record_trace().text)
        self.assertEqual(list(self.stored()["cases"]), [*KERNELS, *NORM, SCAN])
        times = {"busy_us": 100}
        self.assertEqual(
            self.values(NORM[0]),
            {"kind": "any", "kernel_launches": 1, "kernel:norm_kernel": 100} | times,
        )
        self.assertEqual(
            self.values(SCAN),
            {"kind": "any", "kernel_launches": 1, "kernel:scan_kernel": 100, "waits": 1}
            | {"driver_allocations": 1, "allocated_bytes": 4e6, "peak_bytes": 4e6}
            | times,
        )
        run = self.check_trace()
        self.assertEqual(set(run.verdicts.values()), {"pass"})
        self.assertNotIn("again", run.text)
        self.assertIn("No baseline file changed", self.record_trace().text)

    def test_a_count_that_differs_between_runs_is_left_out_by_name(self):
        self.write("mylib/count", "")
        self.plant(
            "open('mylib/count', 'a').write('x'); [gpu.wait() for _ in open('mylib/count').read()]"
        )
        self.assertIn("unsteady: waits", self.record_trace().text)
        self.assertEqual(self.values(NORM[0])["left_out"], ["waits"])
        self.assertIn("In 3 tests, some counts are not gated", self.check_trace().text)
        self.plant("gpu.fill()")
        self.check_trace(expect=1)

    def test_a_random_parameter_in_a_name_stops_no_update_and_no_check(self):
        self.append(
            "tests/test_ops.py",
            "import os\n@pytest.mark.parametrize('n', [os.urandom(8).hex()])\n"
            "def test_random(n): mylib.norm(1)\n",
        )
        self.assertIn("Give it fixed parameters", self.record_trace().text)
        self.assertEqual(list(self.stored()["cases"]), [*KERNELS, *NORM, SCAN])
        self.plant("gpu.launch('norm_kernel', local=64) if size == 0 else None")
        self.edit(
            "tests/test_ops.py",
            "def test_random(n): mylib.norm(1)",
            "def test_random(n): mylib.norm(0)",
        )
        self.assertEqual(set(self.check_trace().verdicts.values()), {"pass", "skipped"})

    def test_an_installed_copy_and_a_named_package_are_the_library(self):
        self.write("site-packages/mylib/__init__.py", LIBRARY)
        (self.folder / "src").mkdir()
        (self.folder / "mylib").rename(self.folder / "src/mylib")
        self.record_trace()
        (self.folder / "src/mylib/__init__.py").unlink()
        self.file.unlink()
        self.assertIn("never from the library's code", self.update(*self.pytest(), expect=2).text)
        self.record_trace("--source", "mylib")
        self.assertEqual(self.values(NORM[0])["kernel_launches"], 1)

    def test_an_extension_that_a_later_test_loads_is_the_library(self):
        self.write("ext.c", "void gpu_fill(int);\nvoid clear(void) { gpu_fill(1); }")
        compile_it = ["cc", "-shared", "-fPIC", "ext.c", DRIVER, "-o", "mylib/ext.so"]
        subprocess.run(compile_it, cwd=self.folder, check=True)
        self.append(
            "tests/test_ops.py",
            "import ctypes\ndef test_late(): ctypes.CDLL('mylib/ext.so').clear()\n",
        )
        self.record_trace()
        self.assertEqual(self.values("tests/test_ops.py::test_late")["fills"], 1)

    def test_a_graphs_kernels_count_when_it_is_launched(self):
        self.edit(
            "mylib/__init__.py",
            LAUNCH,
            f"gpu.begin_capture(); {LAUNCH}; {LAUNCH}; gpu.end_capture()\n"
            "    for _ in range(3): gpu.launch_graph()",
        )
        self.record_trace()
        self.assertEqual(self.values(NORM[0])["kernel_launches"], 6)

    def test_any_other_command_is_one_case(self):
        self.write("tests/run.py", "import mylib; mylib.norm(1)")
        for python in [sys.executable, *os.environ.get("TEST_PYTHONS", "").split()]:
            with self.subTest(python):
                self.file.unlink(missing_ok=True)
                self.write("mylib/__init__.py", LIBRARY)
                self.update("--trace", "--", python, "tests/run.py", expect=0)
                self.plant("gpu.wait()")
                run = self.check("--trace", "--", python, "tests/run.py", expect=1)
                self.assertIn(
                    "s.command: waits 0 -> 1; from cuStreamSynchronize in norm (__init__.py:5)",
                    run.text,
                )


class Mistakes(TracedPytest):
    def test_each_is_one_finding_that_names_its_function(self):
        self.record_trace()
        for new, finding, detail in [
            (f"{LAUNCH}; gpu.copy(10**6)", "more copies", "copies 0 -> 1; from cuMemcpyDtoDAsync"),
            (f"{LAUNCH}; gpu.wait()", "waits", "waits 0 -> 1; from cuStreamSynchronize in norm"),
            (f"{LAUNCH}; gpu.download(4)", "waits", "waits 0 -> 1; from cuMemcpyDtoHAsync"),
            (
                f"{LAUNCH}; [gpu.query() for _ in range(99)]",
                "waits",
                "waits 0 -> 1; from cuStreamQ",
            ),
            (f"{LAUNCH}; gpu.fill()", "more fills", "fills 0 -> 1"),
            (f"{LAUNCH}; gpu.allocate(10**7)", "more allocations", "0 B -> 10.0 MB"),
            (f"{LAUNCH}; {LAUNCH}", "more launches", "launches 1 -> 2; from norm_kernel in norm"),
            (
                'gpu.launch("fallback", 300)',
                "fallback is slower",
                "100 us -> 300 us, now with fall",
            ),
            ('gpu.launch("norm_kernel", 130, 32)', "norm_kernel is slower", "its block 32"),
            ('gpu.launch("norm_kernel", stream=0)', "for the default one", "0 -> 1"),
            ('gpu.launch("norm_kernel", local=64)', "a kernel spills more", "0 B -> 64"),
        ]:
            with self.subTest(new):
                self.write("mylib/__init__.py", LIBRARY.replace(LAUNCH, new))
                run = self.check_trace(expect=1)
                (line,) = self.findings(run)
                self.assertRegex(line, f"^REGRESSED  norm: .*{finding}.*, in 3 tests")
                self.assertIn(detail, run.text)
                self.assertEqual(run.verdicts[SCAN], "pass")

    def test_a_spill_fails_though_only_a_new_test_shows_it(self):
        self.record_trace()
        self.edit("mylib/__init__.py", LAUNCH, 'gpu.launch("norm_kernel", local=8 * (size > 9))')
        self.append("tests/test_ops.py", "def test_wide(): mylib.norm(10)\n")
        run = self.check_trace(expect=1)
        self.assertEqual(self.findings(run), ["REGRESSED  norm: a kernel spills more, in 1 kernel"])

    def test_a_new_test_beside_an_old_one_excuses_nothing(self):
        self.record_trace()
        self.plant("gpu.wait()")
        self.edit("tests/test_ops.py", "[1, 2, 3]", "[0, 1, 2, 3]")
        self.edit(
            "tests/test_ops.py", "    mylib.norm(n)", '    "Why."\n    mylib.norm( n )  # So.'
        )
        self.append(
            "tests/test_ops.py", "import os\ndef helper(): pass\ndef test_new(): helper()\n"
        )
        self.assertEqual(
            {self.check_trace(expect=1).verdicts[name] for name in NORM}, {"regressed"}
        )

    def test_a_first_use_cost_hides_no_rise(self):
        self.append("mylib/__init__.py", "plans = set()\n")
        self.plant("size in plans or (plans.add(size), [gpu.launch('plan') for _ in range(9)])")
        self.record_trace()
        self.assertEqual(set(self.check_trace().verdicts.values()), {"pass"})
        text = (self.folder / "mylib/__init__.py").read_text()
        for old, new, said in [
            (LAUNCH, f"{LAUNCH}; {LAUNCH}", "launches 1 -> 2"),
            (LAUNCH, 'gpu.launch("norm_kernel", 200)', "100 us -> 200 us"),
            ("size in plans or", "", "launches 1 -> 10"),
        ]:
            self.write("mylib/__init__.py", text.replace(old, new).replace("     (", "    ("))
            self.assertIn(said, self.check_trace(expect=1).text)

    def test_what_a_shared_fixture_does_once_is_gated(self):
        self.append(
            "mylib/__init__.py", "import functools\n@functools.cache\ndef table(): gpu.fill()\n"
        )
        self.append("tests/test_ops.py", "def test_table(): mylib.table(); gpu.download(4)\n")
        self.record_trace()
        self.edit("mylib/__init__.py", "gpu.fill()", "gpu.fill(); gpu.fill()")
        self.assertIn("fills 1 -> 2", self.check_trace(expect=1).text)

    def test_a_slow_kernel_does_not_pass_for_a_fill(self):
        self.edit("mylib/__init__.py", LAUNCH, "gpu.fill()")
        self.record_trace()
        self.edit("mylib/__init__.py", "gpu.fill()", LAUNCH)
        self.assertIn("1.00 us -> 100 us, now with norm_kernel", self.check_trace(expect=1).text)

    def test_work_that_leaves_the_library_is_not_green(self):
        self.record_trace()
        self.write("mylib/vendor/norm.py", LIBRARY)
        self.append("mylib/__init__.py", "from mylib.vendor.norm import norm\n")
        self.assertIn(
            "MISSING  3 tests: none of the GPU work came", self.check_trace(expect=4).text
        )

    def test_neither_the_library_nor_the_checkout_is_part_of_a_tests_source(self):
        self.append(
            "mylib/__init__.py", "class Config:\n    def __init__(self): self.is_safe = False\n"
        )
        self.append("tests/test_ops.py", SOURCES)
        self.record_trace()
        self.folder = Path(shutil.copytree(self.folder, self.folder / "elsewhere"))
        self.edit("mylib/__init__.py", "False", "True")
        self.edit(
            "tests/test_ops.py",
            "def test_method(self)",
            "def more(self): pass\n    def test_method(self: int)",
        )
        self.append("tests/test_ops.py", "try: import scipy\nexcept ImportError: pass\n")
        self.plant("gpu.wait()")
        self.assertIn("more often, in 6 tests", self.check_trace(expect=1).text)

    def test_the_peak_of_a_tests_reference_hides_no_workspace(self):
        self.write("site-packages/torch.py", TORCH)
        self.edit(
            "tests/test_ops.py",
            "    mylib.norm(n)",
            "    import torch; torch.reference(); mylib.norm(n)",
        )
        self.plant("import torch; torch.empty(1_000_000)")
        self.record_trace()
        self.append(
            "site-packages/torch.py", "def reference(): empty(100_000_000); empty(9_000_000)"
        )
        self.assertEqual(self.check_trace().verdicts[NORM[0]], "changed")
        self.write("site-packages/torch.py", TORCH)
        self.edit(
            "mylib/__init__.py",
            '1_000_000)\n    gpu.launch("norm',
            '8_000_000)\n    gpu.launch("norm',
        )
        run = self.check_trace(expect=1)
        self.assertIn("REGRESSED  norm: more tensor memory, in 3 tests", run.text)
        self.assertIn("101 MB -> 108 MB; from a tensor in norm", run.text)

    def test_more_tensors_of_the_framework_are_recorded_and_open_no_ratchet(self):
        self.write("site-packages/torch.py", TORCH)
        self.write(
            "tests/test_ops.py",
            "import mylib, torch\ndef test_a(): torch.reference(); mylib.norm(1)\n",
        )
        self.plant("import torch; torch.empty(1_000_000)")
        self.record_trace()
        self.commit()
        self.append(
            "site-packages/torch.py", "def reference(): empty(100_000_000); empty(9_000_000)\n"
        )
        self.edit("mylib/__init__.py", "empty(1_000_000)", "empty(1_900_000)")
        self.record_trace()
        self.assertEqual(set(self.check_trace().verdicts.values()), {"pass"})
        self.tool("diff", "HEAD", "--baselines", self.baselines, expect=0)
        self.append(
            "site-packages/torch.py", "def reference(): empty(100_000_000); empty(19_000_000)\n"
        )
        self.edit("mylib/__init__.py", "empty(1_900_000)", "empty(2_800_000)")
        self.check_trace(expect=1)

    def test_a_newer_framework_is_named_first(self):
        self.write("site-packages/triton.py", "__version__ = '3.4'")
        self.append("mylib/__init__.py", "import triton\n")
        self.record_trace()
        self.write("site-packages/triton.py", "__version__ = '3.5'")
        self.plant("gpu.fill()")
        self.assertIn("REGRESSED  after triton 3.4 -> 3.5, norm: ", self.check_trace(expect=1).text)


class Quiet(TracedPytest):
    def test_the_tests_own_work_fails_nothing(self):
        self.write("tests/conftest.py", "import gpu\ndef pytest_runtest_call(): gpu.wait()\n")
        self.record_trace()
        self.append("site-packages/gpu.py", "def upload(size): [fill() for _ in range(9)]\n")
        run = self.check_trace()
        self.assertIn("7 cases: 6 pass, 1 skipped.", run.text)
        self.assertIn("SKIPPED  1 test: none of the GPU work came from the library", run.text)

    def test_a_test_that_changed_may_call_the_library_more(self):
        self.write("tests/util.py", "def times(): return 1\ndef other(): pass\n")
        self.edit(
            "tests/test_ops.py", "    mylib.norm(n)", "    [mylib.norm(n) for _ in range(times())]"
        )
        self.append("tests/test_ops.py", "from util import times\n")
        self.record_trace()
        self.commit()
        self.edit("tests/util.py", "pass", "return 2")
        self.assertEqual(set(self.check_trace().verdicts.values()), {"pass"})
        self.edit("tests/util.py", "return 1", "return 2")
        run = self.check_trace()
        self.assertIn("CHANGED  3 tests: a cost rose, but the test's source changed too", run.text)
        self.assertIn("3 of 6 cases were not gated.\n", run.text)
        self.edit("tests/test_ops.py", "return 4", "return 8")  # Nothing is left to compare.
        self.check_trace(expect=4)
        self.follow(run, "To record it")
        self.assertEqual(self.values(SCAN)["peak_bytes"], 8e6)
        self.assertIn("the test changed", self.tool("diff", "HEAD", expect=0).text)
        self.assertEqual(set(self.check_trace().verdicts.values()), {"pass"})

    def test_a_tests_source_holds_all_that_it_uses(self):
        self.write("tests/test_more.py", INDIRECT)
        self.write("tests/util.py", "def times(): return 1\n")
        self.write("tests/data/times.json", "1")
        self.update(*self.pytest("--doctest-modules"), expect=0)
        self.edit("tests/util.py", "1", "2")
        self.edit("tests/data/times.json", "1", "2")
        for old, new in [
            ("norm as", "scan as"),
            ("times(1)", "times(2)"),
            ("return 1", "return 2"),
        ]:
            self.edit("tests/test_more.py", old, new)
        self.edit("tests/test_more.py", ">>> mylib.norm(1)", ">>> run(2)")
        self.assertIn("CHANGED  6 tests: a cost rose", self.check_trace("--doctest-modules").text)

    def test_a_script_that_replaces_pythonpath_is_one_case_and_may_gain_a_test(self):
        command = ["--trace", "--", "env", "PYTHONPATH=.:site-packages", PYTHON, "-m", "pytest"]
        self.update(*command, expect=0)
        self.write("tests/test_new.py", "import mylib\ndef test_new(): mylib.norm(1)\n")
        self.assertIn("the test's source changed too", self.check(*command, expect=77).text)

    def test_the_tests_keep_their_mocks_their_order_and_their_report(self):
        self.write("tests/test_mocks.py", MOCKS)
        self.append(
            "tests/test_ops.py",
            "seen = []\ndef test_a(): seen.append(1)\ndef test_b(): mylib.norm(seen[0])\n",
        )
        self.assertIn("9 added", self.update(*self.pytest("--junitxml=j.xml"), expect=0).text)
        self.assertIn('tests="9"', (self.folder / "j.xml").read_text())

    def test_new_and_removed_tests_are_counted(self):
        self.record_trace()
        self.edit("tests/test_ops.py", "def test_scan", "def test_sweep")
        run = self.check_trace("-k", "not 3")
        self.assertIn("MISSING  2 tests: in the baseline, but not in this run", run.text)
        self.assertIn("NEW  1 test: no baseline on Test GPU", run.text)
        self.check_trace("-k", "sweep", expect=4)
        self.check(*self.pytest("-k", "sweep"), expect=77)
        self.record_trace("--prune", "--accept", "renamed")
        self.assertEqual(set(self.check_trace().verdicts.values()), {"pass"})

    def test_first_use_costs_follow_no_test(self):
        self.append("mylib/__init__.py", "handle = []\n")
        self.plant("handle or handle.append((gpu.allocate(10**7), gpu.upload(10**6), gpu.wait()))")
        self.record_trace()
        for order in [NORM[::-1], NORM[1:2], [SCAN, *NORM]]:
            run = self.check_trace(*order)
            self.assertEqual({run.verdicts[name] for name in order}, {"pass"})

    def test_other_work_at_no_more_cost_is_changed(self):
        self.plant("gpu.fill()")
        self.record_trace()
        self.commit()
        for new in [
            f'gpu.launch("zero", 1); {LAUNCH}',
            'gpu.fill(); gpu.launch("norm_v2", 105)',
            'gpu.fill(); gpu.launch("norm_kernel", block=128)',
            LAUNCH,
        ]:
            with self.subTest(new):
                self.git("checkout", "baselines")
                self.write("mylib/__init__.py", LIBRARY.replace(LAUNCH, new))
                self.assertIn("CHANGED  3 tests: other work, at no more", self.check_trace().text)
                self.record_trace()
                self.assertLessEqual(self.values(NORM[0])["busy_us"], 101)
                self.tool("diff", "HEAD", expect=0)
                self.assertEqual(self.check_trace().verdicts[NORM[0]], "pass")
        self.plant("gpu.fill()")
        self.check_trace(expect=1)

    @needs("xdist")
    def test_a_green_check_for_ci_runs_each_test_once(self):
        self.record_trace()
        stored = self.stored()
        self.assertNotIn("again", self.update(*self.pytest(), expect=0).text)
        for key in ("busy_us", "kernel:scan_kernel"):  # As if tests had shared the GPU.
            del stored["cases"][SCAN]["references"][0][key]
        next(self.baselines.glob("*/s.json")).write_text(json.dumps(stored))
        self.edit("mylib/__init__.py", LAUNCH, 'gpu.launch("norm_kernel", 50)')
        run = self.check("--strict", "--results", "results", *self.pytest(), expect=0)
        self.assertNotIn("again", run.text)
        self.assertIn("No baseline file changed", self.update("--from", "results", expect=0).text)

    def test_xdist_gives_the_same_counts(self):
        self.record_trace()
        self.assertEqual(set(self.check_trace("-n2").verdicts.values()), {"pass"})
        self.plant("gpu.wait()")
        self.assertIn(", in 3 tests", self.check_trace("-n2", expect=1).text)


class Consent(TracedPytest):
    def test_a_finding_is_accepted_alone_from_results(self):
        self.record_trace()
        self.commit()
        self.plant("gpu.wait()")
        self.edit("mylib/__init__.py", "    gpu.free(", "    gpu.fill()\n    gpu.free(")
        self.update(*self.pytest(), expect=1)
        self.assertEqual(self.git("status", "--short", "baselines").text, "")
        self.check("--results", "results", *self.pytest(), expect=1)
        run = self.check("--from", "results", expect=1)
        self.assertEqual(len(self.findings(run)), 2)
        self.assertIn(' --finding norm --finding scan --accept "why"', run.text)
        self.update("--finding", "norm", "--accept", "why", "--from", "results", expect=0)
        self.assertEqual(
            self.findings(self.check_trace(expect=1)), ["REGRESSED  scan: more fills, in 1 test"]
        )
        self.assertIn(
            "waits 0 -\\> 1", self.tool("diff", "HEAD", expect=0).text.replace("&gt;", "\\>")
        )
        self.assertEqual(len(self.findings(self.check("--against", "HEAD", *self.pytest()))), 2)
        self.update("--finding", "sort", "--accept", "why", "--from", "results", expect=2)

        self.tool("report", "results", "--out", "report")
        self.assertIn("scan: more fills, in 1 test", (self.folder / "report/report.md").read_text())
        self.assertIn(SCAN, (self.folder / "report/report.html").read_text())

    def test_a_history_names_the_commit_of_a_new_copy(self):
        self.record_trace()
        self.commit()
        self.check("--results", "kept/old", *self.pytest(), expect=0)
        self.plant("gpu.copy(size)")
        self.git("commit", "-q", "--allow-empty", "-m", "Copy")
        self.check("--results", "kept/new", *self.pytest(), expect=1)
        text = self.tool("report", "kept", "--out", "site", expect=0).text
        self.assertRegex(text, r'ROSE .*test_norm.*  copies 0 -> 1 at \w+ "Copy"')
        self.assertNotIn("test_scan", text)
        self.assertIn('"uuid"', next((self.folder / "kept/new").iterdir()).read_text())

    def test_shards_are_judged_as_one_run(self):
        self.record_trace()
        for part in ["norm", "scan"]:
            self.check("--results", part, *self.pytest("-k", part), expect=0)
        self.assertIn("6 cases: 6 pass.", self.check("--from", "norm", "scan", expect=0).text)

    def test_a_count_raised_by_hand_fails_diff(self):
        self.record_trace()
        self.commit()
        text = self.file.read_text()
        for new in ['"kernel_launches": 2', '"kernel_launches": 1, "left_out": ["waits"]']:
            self.file.write_text(text.replace('"kernel_launches": 1', new, 1))
            self.assertIn("NO STORED REASON", self.tool("diff", "HEAD", expect=1).text)

    def test_to_ignore_a_gauge_takes_a_reason(self):
        self.record_trace()
        self.plant("gpu.wait()")
        self.check("--ignore", "waits", *self.pytest(), expect=4)
        self.update("--ignore", "waits", *self.pytest(), expect=1)
        self.record_trace("--ignore", "waits", "--accept", "it polls")
        self.check("--ignore", "waits", *self.pytest(), expect=0)


if __name__ == "__main__":
    main()
