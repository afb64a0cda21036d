#!/usr/bin/env python3
"""Times the same workloads on one card under Paceline and its peers, all with a cold cache.

    bench/peers.py BUILD [timers] [sweep]

Triton needs `pip install torch triton`, NVBench `pip install cuda-bench`, and Google Benchmark its
library when the build is configured. A peer that cannot be run is named and left out.
The sweep has 100 cases, or SWEEP_CASES.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from peer_timers import WORKLOADS
from project import register

PROCESSES = 4
PEER_TIMERS = [sys.executable, Path(__file__).with_name("peer_timers.py")]
ONLY_WORKLOADS = "--gtest_filter=" + ":".join("Live." + name for name in WORKLOADS)


class Process(NamedTuple):
    seconds: float  # From its start to its end.
    times_us: dict[str, float]
    case_seconds: dict[str, float]  # Where the timer's own share can be told apart.


def timed(command: Sequence[object], **environment: str) -> tuple[float, str]:
    start = time.perf_counter()
    run = subprocess.run(
        [str(word) for word in command],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return time.perf_counter() - start, run.stdout


def printed(output: str, word: str) -> dict[str, float]:
    return {
        fields[1]: float(fields[2])
        for fields in map(str.split, output.splitlines())
        if fields[:1] == [word]
    }


def peak_megabytes(command: Sequence[object]) -> float:
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        return os.wait4(process.pid, 0)[2].ru_maxrss / 1024


class Timers:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build = build
        self.scratch = scratch
        self.file = scratch / "out.json"
        self.library = build / "bench/libworkloads_unchanged.so"
        self.suite = build / "bench/live_unchanged"

    def paceline(self) -> Process:
        self.file.unlink(missing_ok=True)
        seconds, output = timed(
            [self.suite, ONLY_WORKLOADS, "--cold"], PACELINE_OUTPUT=str(self.file)
        )
        lines = map(json.loads, self.file.read_text().splitlines())
        return Process(
            seconds,
            {line["case"].removeprefix("Live."): median(line["gpu_us"]) for line in lines},
            printed(output, "seconds"),
        )

    def triton(self) -> Process:
        seconds, output = timed([*PEER_TIMERS, "triton", self.library])
        return Process(seconds, printed(output, "us"), printed(output, "seconds"))

    def google_benchmark(self) -> Process:
        only = f"--benchmark_filter=^({'|'.join(WORKLOADS)})/"
        seconds, output = timed(
            [
                self.build / "bench/google_benchmark_suite",
                only,
                "--benchmark_min_time=0.02",
                "--benchmark_format=json",
            ]
        )
        return Process(
            seconds,
            {
                row["name"].split("/")[0]: row["real_time"] / 1e3
                for row in json.loads(output)["benchmarks"]
            },
            {},
        )

    def nvbench(self, *options: str) -> Process:
        seconds, _ = timed([*PEER_TIMERS, "nvbench", self.library, "--json", self.file, *options])
        times = {}
        for state in json.loads(self.file.read_text())["benchmarks"][0]["states"]:
            values = {summary["tag"]: summary["data"][0]["value"] for summary in state["summaries"]}
            times[state["axis_values"][0]["value"]] = 1e6 * float(
                values.get("nv/cold/time/gpu/median") or values["nv/cold/time/gpu/mean"]
            )
        return Process(seconds, times, {})

    def to_verdict(self, *command: object) -> float:
        """The median time of a whole `check`, against a baseline recorded just before."""
        name = str(len(list(self.scratch.iterdir())))
        work = [
            "--gpu",
            "--baselines",
            self.scratch / name,
            "--suite",
            "live",
            "--results",
            self.scratch / name / "results",
        ]
        tool = self.build / "bin/paceline"
        timed([tool, "update", *work[:-2], "--", *command])
        return median(timed([tool, "check", *work, "--", *command])[0] for _ in range(PROCESSES))


def spread(processes: list[Process], name: str) -> float:
    times = [process.times_us[name] for process in processes]
    return (max(times) - min(times)) / median(times)


def print_tables(runs: dict[str, list[Process]]) -> None:
    print(
        "| timer | whole process | one short case | 10 us spin reads | spread |\n| --- | ---: | ---: | ---: | ---: |"
    )
    for timer, processes in runs.items():
        short = [process.case_seconds["spin_10us"] for process in processes if process.case_seconds]
        # No spread counts as under 0.1%, or one zero would decide the mean.
        mean_spread = geometric_mean(max(spread(processes, name), 0.001) for name in WORKLOADS)
        print(
            f"| {timer} | {median(each.seconds for each in processes):.2f} s | {f'{1e3 * median(short):.0f} ms' if short else ''} "
            f"| {median(each.times_us['spin_10us'] for each in processes):.2f} us | {f'{mean_spread:.2%}' if len(processes) > 1 else ''} |"
        )
    print("\n| workload | " + " | ".join(runs) + " |\n| --- |" + " ---: |" * len(runs))
    for name in WORKLOADS:
        cells = [
            f"{median(each.times_us[name] for each in processes):.4g} ({spread(processes, name):.1%})"
            for processes in runs.values()
        ]
        print(f"| {name} | " + " | ".join(cells) + " |")


def sweep(build: Path, scratch: Path) -> None:
    """Short cases, as a library's CMake code would register them."""
    cases = int(os.environ.get("SWEEP_CASES", 100))
    program = build / "bench/sweep"
    folder = register(scratch / "sweep", build, "sweep", program)
    seconds = timed([build / "bin/paceline", "update", "--test-dir", folder])[0]
    print(f"Recording {cases} short cases: {seconds:.1f} s", flush=True)
    for title, command in {
        "ctest -L perf": ["ctest", "--test-dir", folder, "-L", "perf"],
        "paceline check": [build / "bin/paceline", "check", "--test-dir", folder],
        "ctest -R, one case": ["ctest", "--test-dir", folder, "-R", "Case/50$"],
        "NVBench, entropy": [
            *PEER_TIMERS,
            "nvbench",
            build / "bench/libsweep_workloads.so",
            "--stopping-criterion",
            "entropy",
        ],
    }.items():
        runs = [timed(command) for _ in range(3)]
        counts = [line for _, output in runs for line in output.splitlines() if " cases: " in line]
        print(f"{title}: {', '.join(f'{run[0]:.2f}' for run in runs)} s", *counts, flush=True)
    one, every = (
        median(timed([program, "--gtest_filter=" + tests])[0] for _ in range(3))
        for tests in ("*/0", "*")
    )
    print(f"One more short case in a process: {(every - one) / (cases - 1) * 1e3:.1f} ms")


def beside_other_timers(build: Path, scratch: Path) -> None:
    timers = Timers(build, scratch)
    plan: dict[str, tuple[Callable[[], Process], int]] = {
        "Paceline": (timers.paceline, PROCESSES),
        "Triton do_bench": (timers.triton, PROCESSES),
        "Google Benchmark, events": (timers.google_benchmark, PROCESSES),
        "NVBench, entropy": (lambda: timers.nvbench("--stopping-criterion", "entropy"), PROCESSES),
        "NVBench, default": (timers.nvbench, 1),
    }
    runs = {}
    for timer, (run, count) in plan.items():
        try:
            runs[timer] = [run() for _ in range(count)]
        except (OSError, subprocess.CalledProcessError) as failure:
            print(
                f"{timer} could not be run: {(getattr(failure, 'stderr', '') or str(failure))[-500:]}",
                flush=True,
            )
    print_tables(runs)

    print(
        f"\nPaceline, {len(WORKLOADS)} cases from start to verdict: {timers.to_verdict(timers.suite, ONLY_WORKLOADS, '--cold'):.2f} s"
    )
    entry = timers.to_verdict(build / "bench/one_case")
    empty = median(timed([build / "bench/empty_launch"])[0] for _ in range(PROCESSES))
    print(
        f"One CTest entry: {entry:.3f} s, {entry / empty:.2f} times a process that launches an empty kernel ({empty:.3f} s)"
    )
    many, one = (
        peak_megabytes([build / "tests/gpu_cases", "--gtest_filter=" + test])
        for test in ("Many.Launches", "Counted.GivenStream")
    )
    print(f"A body of 100,000 launches adds {many - one:.0f} MB of host memory")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    parts = {"timers": beside_other_timers, "sweep": sweep}
    for part in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](Path(sys.argv[1]).resolve(), Path(folder))
