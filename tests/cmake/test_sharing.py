"""Tests share processes under `ctest`, `check` and `update`, and none harms another."""

import json
import signal
import subprocess

from project import Project
from support import main

SUITE = (
    "add_library(work OBJECT work.cpp)\npaceline_add_tests(s SOURCES perf.cpp LIBRARIES work {})\n"
)
# The tool takes it for a GPU suite, and its program needs no GPU.
AS_ON_A_GPU = "LAUNCHER env PACELINE_HOST=1"
# Each test notes its process in the file `log`. The variable of its name says what else it does.
TESTS = r"""
#include <unistd.h>
#include <csignal>
#include <fstream>
#include <paceline/paceline.hpp>
void work(int units);
static int left_behind = 1;
static bool is_fast = false;
struct Work : testing::TestWithParam<int> {};
TEST_P(Work, Case) {
  const std::string number = std::to_string(GetParam());
  std::ofstream(getenv("LOG"), std::ios::app) << getpid() << " " << number << "\n";
  const std::string mode = getenv(("T" + number).c_str()) ? getenv(("T" + number).c_str()) : "";
  if (mode == "crash") std::raise(SIGKILL);
  if (mode == "interrupt") kill(-getsid(0), SIGINT);
  while (mode == "hang" || mode == "interrupt") pause();
  if (mode == "crash at exit") std::atexit([] { _exit(3); });
  ASSERT_GT(left_behind, 0);
  const int units = left_behind * (mode == "slow" ? 4 : 2) / (is_fast ? 2 : 1);
  paceline::host().reset([] {}).samples(5).measure([=] { work(units); });
  if (mode == "slow the next") left_behind = 2;
  is_fast = mode == "speed up the next";
  if (mode == "break the next") left_behind = 0;
}
INSTANTIATE_TEST_SUITE_P(, Work, testing::Range(0, getenv("UNLISTED") && getenv("PACELINE_OUTPUT") ? 5 : 6));
"""
ALL = [0, 1, 2, 3, 4, 5]


class Sharing(Project):
    def environment(self, **more):
        # No deadline but the one that a test sets, so that a slow machine changes nothing.
        own = {"LOG": self.folder / "log", "PACELINE_AHEAD_SECONDS": 1000}
        return super().environment(**(own | more))

    def processes(self):
        """The tests that each process has run, since the last call."""
        log = self.folder / "log"
        found = {}
        for pid, test in map(str.split, log.read_text().splitlines()):
            found.setdefault(pid, []).append(int(test))
        log.write_text("")
        return list(found.values())

    def set_up(self, options=AS_ON_A_GPU):
        self.write(SUITE.format(options), tests=TESTS)
        self.set_cost(10)
        self.configure()
        self.update_baselines()
        return self.processes()

    def not_passed(self, run):
        self.assertEqual(len(run.verdicts), len(ALL), run.text)
        return {int(name[-1]): each for name, each in run.verdicts.items() if each != "pass"}

    def check_build(self, *options, **modes):
        report = self.folder / "out.json"
        return self.tool(
            "check", "--test-dir", self.build, "--json", report, *options, report=report, **modes
        )

    def runs_only_what_ctest_selects(self):
        ctest = self.cmake.with_name("ctest")
        filters = {"include": {"label": "perf"}, "exclude": {"name": "Case/[13]"}}
        presets = {
            "version": 3,
            "configurePresets": [{"name": "c", "binaryDir": str(self.build)}],
            "testPresets": [
                {"name": "base", "hidden": True, "filter": filters},
                {"name": "even", "inherits": "base", "configurePreset": "c"},
            ],
        }
        (self.folder / "CMakePresets.json").write_text(json.dumps(presets))
        (self.folder / "script.cmake").write_text(
            f'set(CTEST_SOURCE_DIRECTORY "{self.folder}")\n'
            f'set(CTEST_BINARY_DIRECTORY "{self.build}")\n'
            'ctest_start(Experimental)\nctest_test(EXCLUDE "Case/[0-2]|Case/5")\n'
        )
        (self.build / "numbers").write_text("2,4\n")
        build = ["--test-dir", self.build.name]
        for options, expected in [
            ([*build, "-R", "Case/[024]"], [[0, 2, 4]]),
            ([*build, "-L", "perf", "-E", "Case/[35]"], [[0, 1, 2, 4]]),
            ([*build, "-I", "2,6,2"], [[1, 3, 5]]),
            ([*build, "-I", "numbers"], [[1, 2, 3]]),
            (["--test-dir", self.build / "paceline/ctest", "-E", "Case/2"], [[0, 1, 3, 4, 5]]),
            (["--preset", "even"], [[0, 2, 4, 5]]),
            (["-S", "script.cmake"], [[3], [4]]),
        ]:
            with self.subTest(options):
                self.execute(ctest, *options, expect=0)
                self.assertEqual(self.processes(), expected)
        with self.subTest("the project leaves tests out, and keeps its hooks and its log"):
            (self.folder / "hook").write_text('echo once >> "$LOG.hook"')
            files = {
                "CTestCustom.cmake": "set(CTEST_CUSTOM_TESTS_IGNORE s.Work.Case/2)\n"
                f'set(CTEST_CUSTOM_PRE_TEST [[sh "{self.folder}/hook"]])\n',
                "CTestTestfile.cmake": "set_tests_properties(s.Work.Case/4 PROPERTIES DISABLED ON)\n",
            }
            before = {name: (self.build / name).read_text() for name in files}
            for name, more in files.items():
                (self.build / name).write_text(before[name] + more)
            self.ctest(expect=0)
            for name, text in before.items():
                (self.build / name).write_text(text)
            self.assertEqual(self.processes(), [[0, 1, 3, 5]])
            self.assertEqual((self.folder / "log.hook").read_text(), "once\n")
            log = (self.build / "Testing/Temporary/LastTest.log").read_text()
            self.assertIn("Test: s.Work.Case/0", log)

    def isolates_what_differs_alone(self):
        file = next(self.baselines.glob("*/s.json"))
        recorded = file.read_text()

        def isolated():
            cases = json.loads(file.read_text())["cases"]
            return [int(name[-1]) for name, case in cases.items() if case.get("isolated")]

        self.assertEqual(isolated(), [])
        update = ["update", "--test-dir", self.build]
        hides = {"T2": "speed up the next"}
        for start in ("a baseline", "the other tests' baselines", "none", "the results of CTest"):
            with self.subTest("a flag that hides a slowdown", start=start):
                stored = json.loads(recorded)
                if start == "the other tests' baselines":
                    del stored["evidence"][stored["cases"].pop("Work.Case/3")["id"]]
                file.write_text(json.dumps(stored)) if "baseline" in start else file.unlink()
                work = update
                if start == "the results of CTest":
                    self.ctest("-L", "perf", expect=8, PACELINE_STRICT=1, **hides)
                    results = self.build / "paceline/results"
                    work = ["update", "--baselines", "baselines", "--from", results]
                self.assertIn("so it runs alone", self.tool(*work, expect=0, **hides).text)
                self.assertEqual(isolated(), [3])
                for run in (self.ctest(T3="slow", **hides), self.check_build(T3="slow", **hides)):
                    self.assertEqual(self.not_passed(run), {3: "regressed"})
        with self.subTest("the mark outlasts an accept"):
            self.tool(*update, "-R", "Case/3", "--accept", "slower", expect=0, T3="slow")
            self.assertEqual(isolated(), [3])
        with self.subTest("a flag that would inflate a baseline"):
            file.unlink()
            self.tool(*update, expect=0, T4="slow the next")
            self.assertEqual(isolated(), [5])
            self.assertEqual(self.not_passed(self.check_build(T5="slow")), {5: "regressed"})
        file.write_text(recorded)

    def judges_alone_what_was_recorded_without_its_predecessors(self):
        file = next(self.baselines.glob("*/s.json"))
        recorded = file.read_text()

        def marks():
            cases = json.loads(file.read_text())["cases"]
            keys = ("isolated", "untried", "tried")
            return {int(name[-1]): key for name in cases for key in keys if key in cases[name]}

        def forget(number):
            stored = json.loads(recorded)
            del stored["evidence"][stored["cases"].pop(f"Work.Case/{number}")["id"]]
            file.write_text(json.dumps(stored))
            self.processes()

        self.assertEqual(marks(), {})
        update = ["update", "--test-dir", self.build]
        check = ["check", "--test-dir", self.build, "--strict", "--results", "some"]
        from_results = ["update", "--baselines", "baselines", "--from", "some"]
        hides = {"T2": "speed up the next"}
        for commands, runs in [
            ([[*update, "--case", "s.Work.Case/3"]], {3}),
            ([[*update, "-R", "Case/[013]"]], {0, 1, 3}),
            ([[*check, "-R", "Case/[34]"], from_results], {3, 4}),
        ]:
            with self.subTest("a new test of a subset", commands=commands):
                forget(3)
                for command in commands:
                    self.tool(*command, **hides)
                self.assertEqual({test for each in self.processes() for test in each}, runs)
                self.assertEqual(marks(), {3: "untried"})
                run = self.check_build(T3="slow", **hides)
                self.assertEqual(self.not_passed(run), {3: "regressed"})
        untried = file.read_text()
        with self.subTest("only a try lifts the mark"):
            self.tool(*update, "-R", "Case/[23]", expect=0)
            self.assertEqual(marks(), {3: "untried"})
            self.tool(*update, expect=0, **hides)
            self.assertEqual(marks(), {3: "isolated"})
            self.tool(*update, expect=0)
            self.assertEqual(marks(), {3: "isolated"})
            for commands in ([update], [check, from_results]):
                file.write_text(untried)
                for command in commands:
                    self.tool(*command, expect=0)
                self.assertEqual(marks(), {})
        with self.subTest("an accept takes new times"):
            self.tool(*update, "-R", "Case/3", "--accept", "slower", expect=0, T3="slow")
            self.assertEqual(marks(), {3: "untried"})
        with self.subTest("the first test follows none"):
            forget(0)
            self.tool(*update, "-R", "Case/0", expect=0)
            self.assertEqual(marks(), {})
        file.write_text(recorded)

    def test_start_up_is_paid_once_and_bad_news_comes_from_fresh_processes(self):
        self.assertEqual(self.set_up(), [ALL] * 7 + [[test] for test in ALL])
        with self.subTest("ctest"):
            self.assertEqual(self.not_passed(self.ctest("-L", "perf", expect=0)), {})
            self.assertEqual(self.processes(), [ALL])
            self.assertEqual(list((self.build / "paceline/.ahead").iterdir()), [])
        with self.subTest("check"):
            self.check_build(expect=0)
            self.assertEqual(self.processes(), [ALL])
        with self.subTest("one case, twice each, and a shard"):
            self.ctest("-R", "Case/3", expect=0)
            self.assertEqual(self.processes(), [[3]])
            self.ctest("-R", "Case/[45]", "--repeat", "until-fail:2", expect=0)
            self.assertEqual(self.processes(), [[4, 5], [4], [5]])
        self.runs_only_what_ctest_selects()
        with self.subTest("a slowdown"):
            run = self.ctest("-L", "perf", expect=8, T3="slow")
            self.assertEqual(self.not_passed(run), {3: "regressed"})
            self.assertEqual(self.processes()[-3:], [[3]] * 3)
            self.assertEqual(
                self.ctest("--rerun-failed", expect=0).verdicts, {"Work.Case/3": "pass"}
            )
        for mode, verdict in [
            ("slow the next", None),
            ("break the next", None),
            ("crash", "error"),
            ("crash at exit", "error"),
        ]:
            expected = {2: verdict} if verdict else {}
            with self.subTest(mode):
                self.assertEqual(self.not_passed(self.ctest("-L", "perf", T2=mode)), expected)
                self.assertEqual(self.not_passed(self.check_build(T2=mode)), expected)
        with self.subTest("a fault at exit, in a process that a later test ends"):
            run = self.check_build(T1="crash at exit", T4="crash")
            self.assertEqual(self.not_passed(run), {1: "error", 4: "error"})
        with self.subTest("results of some tests replace only their own"):
            self.check_build("--results", "kept", expect=1, T3="slow")
            self.check_build("--results", "kept", "-R", "Case/[23]", expect=0)
            self.tool("check", "--strict", "--baselines", "baselines", "--from", "kept", expect=0)
        self.isolates_what_differs_alone()
        self.judges_alone_what_was_recorded_without_its_predecessors()
        with self.subTest("a test that only lists itself"):
            self.assertEqual(self.not_passed(self.check_build(UNLISTED=1)), {5: "error"})
        with self.subTest("a hang that was not asked for"):
            self.ctest("-R", "Case/[0-3]", expect=0, T4="hang")
        with self.subTest("a hang of a test whose entry is still to come"):
            self.ctest(
                "--stop-on-failure", expect=8, T2="slow", T4="hang", PACELINE_AHEAD_SECONDS=0.2
            )
        with self.subTest("no stake"):
            self.processes()
            self.ctest("-L", "perf", expect=0, PACELINE_AHEAD_SECONDS=0)
            self.assertEqual(self.processes(), [[test] for test in ALL])
            self.ctest("-L", "perf", expect=8, PACELINE_AHEAD_SECONDS="soon")
        with self.subTest("Ctrl-C"):
            self.processes()
            command = [self.cmake.with_name("ctest"), "--test-dir", self.build, "-L", "perf"]
            run = subprocess.run(
                command,
                env=self.environment(T3="interrupt"),
                capture_output=True,
                start_new_session=True,
                check=False,
            )
            self.assertEqual(run.returncode, -signal.SIGINT)
            self.set_cost(20)
            self.make()
            run = self.ctest("-L", "perf", expect=8)
            self.assertEqual(self.not_passed(run), dict.fromkeys(ALL, "regressed"))

    def test_a_name_with_the_separators_of_a_filter_loses_no_test(self):
        tests = """#include <paceline/paceline.hpp>
void work(int units);
struct Named : testing::Test {
  void TestBody() override { paceline::host().reset([] {}).samples(5).measure([] { work(1); }); }
};
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  for (const char* name : {"A/row-major", "B/std::byte", "C"})
    testing::RegisterTest(name, "Run", nullptr, nullptr, "", 0, [] { return new Named; });
  paceline::init();
  return RUN_ALL_TESTS();
}
"""
        self.write(SUITE.format(AS_ON_A_GPU), tests=tests)
        self.set_cost(2)
        self.configure()
        self.assertIn("3 cases: 3 added", self.update_baselines().text)

    def test_one_process_spares_the_others_too_and_isolated_and_host_suites_share_nothing(self):
        self.assertEqual(self.set_up("HOST ONE_PROCESS")[0], ALL)
        self.assertEqual(self.not_passed(self.ctest("-L", "perf", T1="break the next")), {})
        self.assertEqual(self.not_passed(self.ctest("-L", "perf", T1="crash")), {1: "error"})
        stored = json.loads(next(self.baselines.glob("*/s.json")).read_text())

        self.processes()
        for options in ("ISOLATED " + AS_ON_A_GPU, "HOST"):
            self.assertEqual(self.set_up(options), [[test] for test in ALL])
            self.assertEqual(json.loads(next(self.baselines.glob("*/s.json")).read_text()), stored)
            self.ctest("-L", "perf", expect=0)
            self.assertEqual(self.processes(), [[test] for test in ALL])

        self.write(SUITE.format("ISOLATED ONE_PROCESS"))
        self.assertIn("ask for opposites", self.configure(expect=1).text)


if __name__ == "__main__":
    main()
