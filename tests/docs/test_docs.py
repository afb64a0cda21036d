"""The manual says what is so."""

import os
import re
import shlex
import shutil
import unittest

from project import Project
from services import EXAMPLE, load
from support import SOURCE, main
from traced import DRIVER, PYTHON, TracedPytest

DOCS = SOURCE / "docs"
README = SOURCE / "README.md"
QUICK_START = DOCS / "quick-start.md"
MANUAL = sorted(DOCS.glob("*.md"))
PAGES = [README, SOURCE / "CHANGELOG.md", SOURCE / "CONTRIBUTING.md", *MANUAL]
VERBS = [
    "check",
    "update",
    "compare",
    "affected",
    "diff",
    "rename",
    "migrate",
    "report",
    "profile",
    "doctor",
    "resources",
]
# What each folder of harness/ may include, as CONTRIBUTING.md lists it.
MAY_INCLUDE = {
    "include": {"paceline"},
    "base": {"base"},
    "model": {"base", "model"},
    "measure": {"base", "model", "measure", "paceline"},
    "frameworks": {"paceline"},
    "tracer": {"base", "model", "measure", "tracer"},
    "judge": {"base", "model", "judge"},
    "baseline": {"base", "model", "judge", "baseline"},
    "history": {"base", "model", "judge", "baseline", "history"},
    "import": {"base", "model", "import"},
    "run": {"base", "model", "judge", "baseline", "import", "run"},
    "report": {"base", "model", "judge", "baseline", "history", "report"},
}


def blocks(page, language, heading=None):
    """The code of a page, or of the text between one of its headings and the next."""
    text = page.read_text()
    if heading:
        pattern = rf"^#+ {heading}\n((?:```.*?```|.)*?)(?=^#+ |\Z)"
        (text,) = re.findall(pattern, text, re.MULTILINE | re.DOTALL)
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(page, heading=None):
    """The arguments of each `paceline` command there."""
    lines = "".join(blocks(page, "sh", heading)).splitlines()
    return [shlex.split(each, comments=True)[1:] for each in lines if each.startswith("paceline ")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def options(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


class Manual(Project):
    def test_links_lead_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
            for path, part in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", prose):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if part:
                    self.assertIn(part, anchors(target), page.name)

    def test_the_readme_lists_every_page(self):
        listed = re.findall(r"^\| \[.*\]\((docs/.*?)\)", README.read_text(), re.MULTILINE)
        self.assertEqual(sorted(SOURCE / each for each in listed), MANUAL)

    def test_the_files_that_contributing_names_exist(self):
        text = (SOURCE / "CONTRIBUTING.md").read_text()
        for path in re.findall(r"`(\w+/[\w/.]*)`", text):
            self.assertTrue((SOURCE / path).exists() or (SOURCE / "harness" / path).exists(), path)

    def test_each_verb_has_an_example_and_each_option_is_in_the_manual(self):
        manual = (DOCS / "reference.md").read_text()
        for verb in VERBS:
            text = self.tool(verb, "--help", expect=0).text
            self.assertRegex(text, rf"Example:\s+paceline {verb}")
            self.assertLessEqual(options(text.split("Example:")[0]) - {"--help"}, options(manual))

    def test_commands_use_options_that_exist(self):
        for page in PAGES:
            for verb, rest in re.findall(
                r"^paceline (\w+)(.*)", "\n".join(blocks(page, "sh")), re.MULTILINE
            ):
                text = self.tool(verb, "--help", expect=0).text
                used = options(re.split(r" -- |#|\|", rest)[0])
                self.assertLessEqual(used, options(text), page.name)

    def test_the_readmes_test_is_the_examples(self):
        test = (EXAMPLE / "perf/saxpy_perf.cu").read_text()
        self.assertEqual(blocks(README, "cpp"), [test])
        self.assertEqual(blocks(QUICK_START, "cpp", "Add a timed test"), [test])
        registration = blocks(QUICK_START, "cmake", "Add a timed test")[0].splitlines()[-1]
        self.assertIn(registration, (EXAMPLE / "CMakeLists.txt").read_text())

    def test_the_ci_page_has_each_input_and_the_examples_include(self):
        page = DOCS / "ci.md"
        rows = re.findall(r"^\| (`.*`) \| (Both|GitHub|GitLab) \|", page.read_text(), re.MULTILINE)
        declared = {
            "GitHub": load(SOURCE / "action.yml")[0]["inputs"],
            "GitLab": load(SOURCE / "ci/gitlab.yml")[0]["spec"]["inputs"],
        }
        for service, inputs in declared.items():
            listed = " ".join(names for names, on in rows if on in (service, "Both"))
            self.assertEqual(set(re.findall(r"[\w-]+", listed)), set(inputs))
        self.assertIn((EXAMPLE / ".gitlab-ci.yml").read_text(), blocks(page, "yaml"))

    def test_the_ci_page_has_the_examples_history_jobs(self):
        (jobs,) = blocks(DOCS / "ci.md", "yaml", "Keep a history")
        self.assertIn(jobs, (EXAMPLE / ".github/workflows/perf.yml").read_text())

    def test_the_ci_page_has_the_examples_comment_workflow(self):
        workflow = (EXAMPLE / ".github/workflows/perf-comment.yml").read_text()
        self.assertIn(workflow, blocks(SOURCE / "docs/ci.md", "yaml"))

    def test_the_json_samples_are_read(self):
        sample, baseline = blocks(DOCS / "reference.md", "json")
        file = self.baselines / "nvidia-h100-80gb-hbm3/s.json"
        file.parent.mkdir(parents=True)
        file.write_text(baseline)
        self.assertEqual(
            self.check(*self.script([sample.replace("\n", " ")])).verdicts, {"Spmm.Batch8": "pass"}
        )

    def test_the_quick_start_works_as_written(self):
        page, host = QUICK_START, "Try it without a GPU"
        head = "cmake_minimum_required(VERSION 3.25)\nproject(mylib CXX)\nadd_library(mylib INTERFACE)\n"
        (self.folder / "CMakeLists.txt").write_text(head + blocks(page, "cmake", host)[0])
        (self.folder / "sum_perf.cpp").write_text(blocks(page, "cpp", host)[0])
        configure, build = blocks(page, "sh", "Add a timed test")[0].splitlines()[:2]
        self.execute("sh", "-ec", f"{configure}\n{build}", expect=0, CMAKE_PREFIX_PATH=self.prefix)
        self.build = self.folder / "build"  # Real times are this machine's mood, so none is judged.
        self.assertEqual(self.ctest("-L", "perf", expect=0).verdicts, {"Sum.Million": "new"})

    def test_the_samples_of_sweeps_and_frameworks_have_the_cases_that_they_name(self):
        page = DOCS / "writing-tests.md"
        sort, fill = blocks(page, "cmake")
        for name, heading in [("sort_perf.cpp", "Catch2"), ("fill_perf.cpp", "No framework")]:
            (self.folder / name).write_text(blocks(page, "cpp", heading)[0])
        cases = {"Fill.Million", "Sizes/Sum.Count/0", "Sizes/Sum.Count/1"}
        if "Catch2_ROOT" in os.environ:
            cases |= {"sort/1000/stable", "sort/100000/stable"}
            fill += sort
        self.write(
            fill + "paceline_add_tests(s HOST SOURCES perf.cpp)",
            tests=blocks(page, "cpp", "Sweep over values or types")[0],
        )
        self.configure("-DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined")
        self.make()
        self.assertEqual(self.ctest("-L", "perf", expect=0).verdicts, dict.fromkeys(cases, "new"))

    def test_the_samples_for_writing_tests_compile(self):
        if not shutil.which("nvcc"):
            self.skipTest("nvcc is not installed")
        page = DOCS / "writing-tests.md"
        samples = blocks(page, "cpp", "Time a call") + blocks(page, "cpp", "Use your own main")
        (self.folder / "samples.cu").write_text("".join(samples))
        self.execute(
            "nvcc",
            "-std=c++17",
            "--extended-lambda",
            "-c",
            "-I",
            self.prefix / "include",
            "samples.cu",
            expect=0,
        )

    def test_no_include_points_against_the_flow(self):
        allowed = {SOURCE / "harness" / folder: may for folder, may in MAY_INCLUDE.items()}
        self.assertEqual(
            set(allowed), {each for each in (SOURCE / "harness").iterdir() if each.is_dir()}
        )
        allowed[SOURCE / "tools"] = MAY_INCLUDE["run"] | {"history", "report", "verbs"}
        for folder, may in allowed.items():
            for file in folder.rglob("*.?pp"):
                self.assertLessEqual(
                    set(re.findall(r'#include "(\w+)/', file.read_text())), may, file
                )


@unittest.skipUnless(DRIVER.exists(), "needs the stand-in for the driver")
class TracedSuite(TracedPytest):
    """A newcomer's first days, by the commands as the pages give them."""

    def run_as_written(self, arguments, expect, *more):
        dashes = arguments.index("--") if "--" in arguments else len(arguments)
        command = [each for word in arguments[dashes:] for each in self.program(word)]
        return self.tool(*arguments[:dashes], *more, *command, expect=expect).text

    @staticmethod
    def program(word):
        return [PYTHON, "-m", "pytest"] if word == "pytest" else [word]

    def test_it_is_gated_accepted_and_guarded_as_written(self):
        record, check = commands(README)
        self.assertEqual(commands(QUICK_START), [record, check])
        self.run_as_written(record, 0)
        self.run_as_written(check, 0)
        self.commit()
        self.git("tag", "v1.0")

        self.plant("gpu.wait()")
        output = self.run_as_written(check, 1, "--results", "results")
        for page in (README, QUICK_START):
            self.assertIn(blocks(page, "text")[0], output)

        page = DOCS / "without-benchmarks.md"
        for accept in commands(page, "Accept a finding"):
            self.git("checkout", "baselines")
            output = self.run_as_written(accept, 0)
            self.assertIn(blocks(page, "text", "Accept a finding")[0].splitlines()[1], output)
            self.run_as_written(check, 0)

        _, guard = commands(DOCS / "baselines.md", "Guard a release")
        self.run_as_written(guard, 1)


if __name__ == "__main__":
    main()
