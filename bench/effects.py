#!/usr/bin/env python3
"""The live scoreboard of what a call does: waits, streams, leaks, single kernels and host work.

    bench/effects.py BUILD OUT [--rounds N] [--other BASELINES]

Build the targets libraries and live_changes first, and install Paceline, PyTorch and CuPy for pytest.
It records OUT/baselines on this card and judges by them, or judges by those of another card.
OUT/rows.json has each verdict, and OUT/results the processes, for `check --from`.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from live import MISTAKES

HOST = "spent on the host"
RARE = "calls are"
WAITS = "waits for the GPU more often.*from "
HEAP = "leaks memory of the host's heap"
EARLY = "lost their programmatic dependent launch"

# What the report of each planted mistake must say, as a regular expression.
CAUSES = {
    "effects": {
        "timed_host_stage": HOST,
        "computed_host_stage": HOST,
        "one_call_in_20": RARE,
        "one_call_in_50": RARE,
        "slow_kernel_by_chance": RARE,
        "small_kernel": "kernel stage<1> is slower",
        "kernel_in_a_graph": "kernel stage<2> is slower",
        "early_launches": EARLY,
        "early_launches_in_a_graph": EARLY,
        "waits_for_its_stream": WAITS + "cudaStreamSynchronize in ",
        "polls": WAITS + "cudaStreamQuery in ",
        "downloads_to_pageable": WAITS + "cudaMemcpyAsync in read_status",
        "frees": WAITS + "cudaFree in ",
        "kernel_on_default_stream": "default one.*from cudaLaunchKernel in ",
        "memset_on_default_stream": "default one.*from cudaMemsetAsync in ",
        "leaks_events": "leaks events.*from cudaEventCreate in ",
        "leaks_streams": "leaks streams.*from cudaStreamCreate in ",
        "leaks_graphs": "leaks graphs.*from cudaGraphCreate in ",
        "leaks_pinned_memory": "leaks pinned memory.*from cuda.*Host",
        "leaks_textures": "leaks textures.*from cudaCreateTextureObject in ",
        "leaks_heap": HEAP,
        "leaks_into_a_vector": HEAP,
    },
    "libraries": {
        "cublas_gemm": "default one.*cublasSgemm",
        "cublas_dot": WAITS + ".*cublasSdot",
        "cusparse_spmv": HEAP,
        "thrust_fill": WAITS + "cudaStreamSynchronize",
    },
    "tensors": {
        "test_waits": WAITS + "cudaStreamSynchronize in has_overflow",
        "test_host_stage": HOST,
        "test_small_kernel": "tanh.* is slower",
        "test_default_stream": r"default one.* in call \(test_tensors.py",
        "test_leaks[heap]": HEAP,
        "test_leaks[objects]": HEAP,
        "test_leaks[events]": "leaks events",
        "test_leaks[tensors]": "leaks memory of PyTorch",
        "test_peak": "peak memory of PyTorch",
        "test_cupy_peak": "peak memory of PyTorch or CuPy",
    },
    "calls": MISTAKES,
}
HARMLESS = {
    "effects": "fused|moved|overlapping|fills|lazily",
    "tensors": "test_leaks",
}


class Card:
    def __init__(self, build: Path, out: Path) -> None:
        self.build = build
        self.out = out
        self.rows: list[dict[str, Any]] = []

    def command(self, suite: str, change: str) -> list[str]:
        if suite == "tensors":
            tests = Path(__file__).parent / "effects/test_tensors.py"
            return [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", str(tests)]
        return [str(self.build / "bench" / (f"calls_{change}" if suite == "calls" else suite))]

    def tool(self, verb: str, suite: str, baselines: Path, *more: object) -> None:
        words = [self.build / "bin/paceline", verb, "--suite", suite, "--baselines", baselines]
        run = subprocess.run([*map(str, words), *map(str, more)], capture_output=True, text=True)
        if run.returncode == 2:
            print(run.stdout, run.stderr)

    def check(self, suite: str, change: str, baselines: Path, name: str, *options: str) -> Path:
        """Returns the folder of the results."""
        start = time.monotonic()
        results = self.out / "results" / f"{name} {suite}"
        self.tool(
            "check",
            suite,
            baselines,
            "--gpu",
            "--results",
            results,
            "--env",
            f"CHANGE={change}",
            *options,
            "--",
            *self.command(suite, change),
        )
        print(f"{name}, {suite}: {time.monotonic() - start:.0f} s", flush=True)
        return results

    def record(self, suite: str) -> None:
        results = self.check(suite, "unchanged", self.out / "none", "recording", "--strict")
        self.tool("update", suite, self.out / "baselines", "--from", results)

    def score(self, suite: str, change: str, baselines: Path, only: str = ".") -> None:
        results = self.check(suite, change, baselines, f"{change} {len(self.rows)}", "-R", only)
        for case in json.loads(next(results.glob("*.json")).read_text())["cases"]:
            said = "\n".join([case.get("reason", ""), *case.get("details", [])])
            name = re.split("[.:]", case.get("case", ""))[-1]
            verdict = case["verdict"]
            if (
                change == "planted"
                and verdict == "regressed"
                and not re.search(CAUSES[suite][name], said)
            ):
                verdict += ", cause not named"
            self.rows.append(
                {"change": change, "suite": suite, "case": name, "verdict": verdict, "said": said}
            )
        (self.out / "rows.json").write_text(json.dumps(self.rows, indent=1))

    def print_table(self) -> None:
        counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for row in self.rows:
            counts[row["change"], row["suite"]][row["verdict"]] += 1
        for (change, suite), verdicts in sorted(counts.items()):
            print(
                f"| {change} | {suite} |", ", ".join(f"{n} {v}" for v, n in verdicts.items()), "|"
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("build", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rounds", type=int, default=4, help="of unchanged code")
    parser.add_argument("--other", type=Path, help="baselines of another card of this model")
    given = parser.parse_args()
    card = Card(given.build.resolve(), given.out.resolve())
    baselines = given.other or card.out / "baselines"
    for suite in [] if given.other else CAUSES:
        card.record(suite)
    for suite, causes in CAUSES.items():
        card.score(suite, "planted", baselines, f"[.:]({'|'.join(map(re.escape, causes))})$")
    for suite, only in HARMLESS.items():
        card.score(suite, "harmless", baselines, only)
    for _ in range(given.rounds):
        for suite in CAUSES:
            card.score(suite, "unchanged", baselines)
    card.print_table()


if __name__ == "__main__":
    main()
