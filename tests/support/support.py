"""What the end-to-end tests share: a scratch folder, the tool, and a scripted command."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEST_BUILD", SOURCE / "build"))
STAND_IN = Path(__file__).with_name("stand_in.sh")
DEVICE = "Test GPU"
CANARIES = {"arithmetic": 75, "read": 87, "random": 62, "copy": 90, "launch": 5}
OUTSIDE = ("PACELINE_", "GITHUB_STEP_SUMMARY", "CTEST_", "GIT_", "CUDA_VISIBLE_DEVICES", "NO_COLOR")
COMPILER_CACHE = (
    {
        "CMAKE_CXX_COMPILER_LAUNCHER": str(Path(__file__).with_name("compile.sh")),
        "CCACHE_DIR": str(BUILD / "ccache"),
    }
    if shutil.which("ccache")
    else {}
)


def paceline():
    return Path(os.environ.get("TEST_TOOL", BUILD / "bin/paceline"))


def line(case, gpu=100.0, device=DEVICE, **more):
    """A measurement. A key given as None is left out."""
    made = {
        "case": case,
        "device": {"name": device},
        "timer": "cupti",
        "gpu_us": gpu and [gpu] * 3,
    } | more
    return {key: value for key, value in made.items() if value is not None}


def usage(registers, stack=0, shared=0, block=None):
    figures = {
        "registers": registers,
        "stack_bytes": stack,
        "local_bytes": 0,
        "shared_bytes": shared,
    }
    return figures | ({"block": block} if block else {})


def kernel_results(check, kernels):
    """The results of a kernel check that read those figures."""
    case = {"case": "sm_90", "suite": check, "device": "sm_90", "verdict": "pass"}
    return {"format": 1, "cases": [case | {"resource_usage": {"kernels": kernels}}]}


class Run:
    def __init__(self, process, report=None):
        self.code = process.returncode
        self.text = process.stdout
        self.report = (
            json.loads(report.read_text()) if report and report.exists() else {"cases": []}
        )
        self.cases = {case["case"]: case for case in self.report["cases"]}
        self.verdicts = {name: case["verdict"] for name, case in self.cases.items()}


class Scratch(unittest.TestCase):
    def setUp(self):
        # No word of it may name a target: ld's dependency files leave spaces unescaped.
        folder = tempfile.TemporaryDirectory(prefix="paceline scratch ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.baselines = self.folder / "baselines"
        self.file = self.baselines / "test-gpu/s.json"

    def environment(self, **more):
        kept = {key: value for key, value in os.environ.items() if not key.startswith(OUTSIDE)}
        own = {
            "PACELINE_LOCK_DIR": self.folder / "locks",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "CI": "",
        }
        if "TEST_CUPTI" in os.environ:
            own["PACELINE_CUPTI_LIBRARY"] = os.environ["TEST_CUPTI"]
        return kept | {key: str(value) for key, value in (own | more).items()}

    def execute(self, *command, report=None, expect=None, cwd=None, **environment):
        process = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.folder,
            env=self.environment(**environment),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=1200,
            check=False,
        )
        if expect is not None:
            self.assertEqual(process.returncode, expect, process.stdout)
        return Run(process, report)

    def tool(self, *arguments, **options):
        return self.execute(paceline(), *arguments, **options)

    def check(self, *arguments, **options):
        report = self.folder / "verdicts.json"
        report.unlink(missing_ok=True)
        return self.tool(
            "check",
            "--baselines",
            self.baselines,
            "--suite",
            "s",
            "--json",
            report,
            *arguments,
            report=report,
            **options,
        )

    def update(self, *arguments, **options):
        return self.tool(
            "update", "--baselines", self.baselines, "--suite", "s", *arguments, **options
        )

    def script(self, *processes, folder="script"):
        """Returns `-- COMMAND` for a command whose attempt n writes the nth list of lines, cycling."""
        folder = self.folder / folder
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "log").write_text("")
        for attempt in range(7):
            lines = processes[attempt % len(processes)]
            (folder / str(attempt)).write_text(
                "".join(
                    (each if isinstance(each, str) else json.dumps(each)) + "\n" for each in lines
                )
            )
        return ["--", STAND_IN, folder]

    def thrice(self, file):
        """Returns `--from FOLDER` for three copies of a file, which is the least that is recorded."""
        folder = self.folder / "copies"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for i in range(3):
            shutil.copy(self.folder / file, folder / f"{i}.json")
        return ["--from", folder]

    def attempts(self):
        return [int(word) for word in (self.folder / "script/log").read_text().split()]

    def record(self, *processes):
        return self.update(*self.script(*processes), expect=0)

    def follow(self, run, lead, expect=0):
        """Runs the command that a report printed."""
        command = next(text for text in run.text.splitlines() if lead in text).split(": ", 1)[1]
        return self.execute("sh", "-c", command, expect=expect)

    def stored(self):
        return json.loads(self.file.read_text())

    def measure(self, executable, tests="*", launcher=(), **environment):
        """The lines of one process, by case."""
        output = self.folder / "lines.jsonl"
        output.unlink(missing_ok=True)
        self.execute(
            *launcher,
            executable,
            f"--gtest_filter={tests}",
            expect=0,
            PACELINE_OUTPUT=output,
            **environment,
        )
        return {each["case"]: each for each in map(json.loads, output.read_text().splitlines())}

    def git(self, *arguments, expect=0, **options):
        return self.execute(
            "git",
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            *arguments,
            expect=expect,
            **options,
        )

    def commit(self, message="Change"):
        if not (self.folder / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "baselines")
        self.git("commit", "-q", "-m", message)


def main():
    """Runs a file's tests. CTest reads 77 as skipped."""
    result = unittest.main(exit=False, verbosity=2).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(77 if len(result.skipped) >= result.testsRun else 0)
