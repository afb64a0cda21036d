#!/usr/bin/env python3
"""The live scoreboard: verdicts of the real tool on this machine's GPU.

    bench/live.py BUILD OUT [TRIAL...]      run the trials, and write OUT/<card>.json
    bench/live.py --table FILE...           add up those files

Build the target live_changes first.
The card is judged by a baseline of its own, and by those that other cards recorded: bench/baselines,
or the folder that FLEET names.
OUT/<card>.jsonl.gz is a recording for bench/replay.py; OUT/results.tar.gz is for `update --from`.
"""

import contextlib
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

Case = dict[str, Any]
FLEET = Path(os.environ.get("FLEET", Path(__file__).parent / "baselines")).resolve()

# What the report of each planted mistake must say.
PLANTED = {
    "stream_30m": "stream_kernel",
    "mix": "local bytes 0 ->",
    "fma": "grid 4096 -> 128",
    "stream_2m": "empty_kernel   appeared",
    "chain_200": "synchronizations 0 -> 200",
    "gather": "allocations 0 -> 1",
    "sum": "bytes copied 0 -> 4000000",
    "two_streams": "overlap was lost",
    "gemm_tf32": "vanished",
    "spin_10us": "spent on the host",
    "histogram": "histogram_kernel",
}
# The same for bench/calls.cu: nine ordinary mistakes, then five more.
MISTAKES = {
    "many_launches": "spent on the host",
    "one_launch": "spent on the host",
    "slow_calls": "some calls are much slower",
    "upload": "copied between host and device",
    "first_call": "the first call",
    "scratch": "peak device memory",
    "leak": "leaks",
    "overlap": "stopped overlapping",
    "graph": "a graph became single launches",
}
MORE_MISTAKES = {
    "threshold": "release threshold",
    "pinned": "pinned memory became pageable",
    "counter": "arena_bytes",
    "launcher": "spent on the host",
    "one_of_many": "epilogue is slower",
}
CAUSES = {f"Live.{name}": cause for name, cause in PLANTED.items()} | {
    f"Call.{name}": cause for name, cause in (MISTAKES | MORE_MISTAKES).items()
}
SUITES = ("live", "calls")
# The workloads of 10 us or more whose work scales.
SCALED = [
    "spin_10us",
    "fma",
    "stream_30m",
    "sum",
    "gather",
    "scatter",
    "mix",
    "chain_200",
    "graph_100",
    "two_streams",
    "round_trips",
]
OVER_20_US = [name for name in SCALED if name != "spin_10us"]
# Those with a harmless edit, and those that get slower with the same work.
EDITED = [
    "fma",
    "stream_64k",
    "stream_2m",
    "stream_30m",
    "sum",
    "gather",
    "chain_200",
    "graph_100",
    "two_streams",
    "round_trips",
]
STALLED = ["latency", "occupancy"]


def verdict_of(case: Case, is_planted: bool) -> str:
    """The verdict, and for a planted mistake whether the report names it."""
    said = "\n".join([case.get("reason", ""), *case.get("details", [])])
    if is_planted and case["verdict"] == "regressed" and CAUSES.get(case["case"], "") not in said:
        return "regressed, cause not named"
    if case["verdict"] == "pass" and "--reference would tell" in said:
        return "pass, with a warning"
    return str(case["verdict"])


def pattern_of(names: Iterable[str]) -> list[str]:
    return ["-R", f"(Live|Call)\\.({'|'.join(names)})$"]


class Card:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build = build
        self.scratch = scratch
        self.own = scratch / "own"
        self.first_results = scratch / "first"
        self.first_results.mkdir()
        self.rows: list[Case] = []
        self.recording: list[Case] = []
        for suite in SUITES:
            first = self.check(suite, "unchanged", self.own, "--strict")  # Seven processes.
            self.device = first[0]["processes"][0]["device"]
            self.keep("unchanged", first)
            results = next((scratch / "results" / suite).glob("*.json"))
            results = results.rename(self.first_results / results.name)
            self.tool(
                "update", "--baselines", self.own, "--suite", suite, "--from", results
            ).check_returncode()

    def tool(self, *arguments: object) -> "subprocess.CompletedProcess[str]":
        command = [str(word) for word in (self.build / "bin/paceline", *arguments)]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)

    def program(self, suite: str, change: str) -> Path:
        return self.build / "bench" / ("sweep" if suite == "sweep" else f"{suite}_{change}")

    def check(self, suite: str, change: str, baselines: Path, *options: str) -> list[Case]:
        results = self.scratch / "results" / suite
        run = self.tool(
            "check",
            "--gpu",
            "--baselines",
            baselines,
            "--suite",
            suite,
            "--results",
            results,
            *options,
            "--",
            self.program(suite, change),
        )
        if run.returncode == 2:
            sys.exit(run.stdout)
        cases: list[Case] = json.loads(next(results.glob("*.json")).read_text())["cases"]
        return cases

    def keep(self, condition: str, cases: list[Case]) -> None:
        for case in cases:
            for number, process in enumerate(case["processes"]):
                most = 30 if case["suite"] == "calls" else 15
                short = {
                    key: value[:most] if key.endswith("_us") and isinstance(value, list) else value
                    for key, value in process.items()
                }
                short["work"] = case["processes"][0].get("work", {})
                short.pop("counts_work", None)  # A recording cannot.
                short["device"] = {"name": process["device"]["name"]}
                self.recording.append(short | {"condition": condition, "process": number})

    def score(
        self,
        trial: str,
        change: str = "unchanged",
        *,
        suites: Sequence[str] = SUITES,
        own: bool = False,
        only: Iterable[str] | None = None,
        tolerance: str | None = None,
        record_as: str = "",
        reference: bool = False,
        baselines: Path = FLEET,
    ) -> None:
        start = time.monotonic()
        options = pattern_of(only) if only else []
        options += ["--tolerance", tolerance] if tolerance else []
        for suite in suites:
            paired = ["--reference", str(self.side("a", suite, "unchanged"))] if reference else []
            cases = self.check(suite, change, self.own if own else baselines, *options, *paired)
            if record_as:
                self.keep(record_as, cases)
            for case in cases:
                verdict = verdict_of(case, change == "planted")
                baseline = "kind unknown" if "card" in case else "kind known"
                if reference:
                    baseline = "another card's" if baselines == FLEET else "none"
                if own and "card" in case:
                    verdict += ", but called another kind"
                kept = ("case", "reason", "details", "comparisons", "excesses", "ratio")
                self.rows.append(
                    {key: case.get(key) for key in kept}
                    | {
                        "verdict": verdict,
                        "trial": trial,
                        "baseline": "same card" if own else baseline,
                        "processes": len(case["processes"]),
                        "catches": case.get("smallest_wall_slowdown_percent"),
                    }
                )
        print(f"{trial}: {time.monotonic() - start:.0f} s", flush=True)

    @contextlib.contextmanager
    def beside(self, commands: list[list[str]]) -> Iterator[None]:
        others = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
        try:
            for other in others:
                assert other.stdout is not None
                other.stdout.readline()
            yield
        finally:
            for other in others:
                other.kill()
                other.communicate()

    def neighbour(self, busy_ms: float, period_ms: float) -> list[list[str]]:
        return [[str(self.build / "bench/neighbour"), str(busy_ms), str(period_ms), "300"]]

    def unchanged(self) -> None:
        for _ in range(3):
            self.score("unchanged")

    def same_card(self) -> None:
        for _ in range(3):
            self.score("unchanged", own=True)

    def regressions(self) -> None:
        live = ["live"]
        self.score("planted mistakes", "planted", suites=live, only=PLANTED, record_as="planted")
        self.score("5% more work", "plus_5", suites=live, only=SCALED)

    def other_kind(self) -> None:
        """Meant for a FLEET of another kind of card."""
        live = ["live"]
        self.score("harmless edits", "harmless", suites=live, only=EDITED)
        self.score("5% slower, same work", "stalled", suites=live, only=STALLED)
        self.score(
            "5% slower, same work, by a reference build",
            "stalled",
            suites=live,
            only=STALLED,
            reference=True,
        )
        self.plain_update("5% more work, plain update", "plus_5", SCALED)
        self.plain_update("unchanged, plain update", "unchanged", [".*"])

    def plain_update(self, trial: str, change: str, only: Iterable[str]) -> None:
        folder = self.scratch / change
        shutil.copytree(FLEET, folder)
        results = self.record(change, only)
        before = self.references(folder)
        self.tool(
            "update", "--baselines", folder, "--suite", "live", "--from", results, *pattern_of(only)
        )
        for name, references in self.references(folder).items():
            if re.search(pattern_of(only)[1], name):
                verdict = "kind added" if references > before.get(name, 0) else "no kind added"
                self.rows.append(
                    {"case": name, "trial": trial, "baseline": "another card's", "verdict": verdict}
                )

    def references(self, folder: Path) -> dict[str, int]:
        file = folder / "-".join(self.device["name"].lower().split()) / "live.json"
        cases = json.loads(file.read_text())["cases"]
        return {name: len(entry["references"]) for name, entry in cases.items()}

    def record(self, change: str, only: Iterable[str]) -> Path:
        """Seven processes and the work, as a strict check leaves of a new case."""
        folder = self.first_results if change == "unchanged" else self.scratch / f"{change} results"
        if not folder.exists():
            cases = self.check("live", change, self.scratch / "none", "--strict", *pattern_of(only))
            self.keep({"plus_5": "work_plus_5"}.get(change, change), cases)
            shutil.copytree(self.scratch / "results/live", folder)
        return folder

    def recordings(self) -> None:
        self.record("harmless", EDITED)
        self.record("stalled", STALLED)
        self.record("plus_5", SCALED)

    def reference(self) -> None:
        """By a reference build, with no baseline."""
        for trial, change, only, tolerance in [
            ("5% more work", "plus_5", SCALED, None),
            ("5% slower, same work", "stalled", STALLED, None),
            ("1% more work at TOLERANCE 0.5", "plus_1", OVER_20_US, "0.5"),
            ("unchanged at TOLERANCE 0.5", "unchanged", OVER_20_US, "0.5"),
            ("unchanged", "unchanged", None, None),
        ]:
            self.score(
                "reference build: " + trial,
                change,
                suites=["live"],
                only=only,
                tolerance=tolerance,
                reference=True,
                baselines=self.scratch / "none",
            )

    def reference_of_sweep(self) -> None:
        none = self.scratch / "none"
        self.score("reference build: unchanged", suites=["sweep"], reference=True, baselines=none)

    def mistakes(self) -> None:
        for own in (True, False):
            for trial, only in (("nine mistakes", MISTAKES), ("five more", MORE_MISTAKES)):
                self.score(
                    trial,
                    "planted",
                    suites=["calls"],
                    own=own,
                    only=only,
                    record_as="mistake" if own else "",
                )

    def tight(self) -> None:
        self.score(
            "2% more work at TOLERANCE 1",
            "plus_2",
            suites=["live"],
            own=True,
            only=SCALED,
            tolerance="1",
            record_as="work_plus_2",
        )
        for _ in range(3):
            self.score("unchanged at TOLERANCE 1", suites=["live"], own=True, tolerance="1")

    def loaded(self) -> None:
        loop = ["sh", "-c", "echo ready; while kill -0 $PPID; do :; done"]
        with self.beside([loop] * 2 * (os.cpu_count() or 1)):
            self.score("unchanged, every core loaded", own=True, record_as="cpu_loaded")

    def shared(self) -> None:
        for busy_ms, condition in ((10, "gpu_shared"), (2, "gpu_shared_lightly")):
            with self.beside(self.neighbour(busy_ms, 10)):
                self.score(
                    f"unchanged, GPU shared at {10 * busy_ms}% duty",
                    suites=["live"],
                    own=True,
                    record_as=condition,
                )
        subprocess.run(
            [self.build / "perf_tests/gemm_perf", "--gtest_filter=*Bf16*", "--gtest_repeat=2"],
            stdout=subprocess.DEVNULL,
            check=True,
        )
        self.score("unchanged, after a power-hungry case", suites=["live"], own=True)

    def display(self) -> None:
        """Beside a process that takes 0.3 ms of the GPU 60 times a second."""
        with self.beside(self.neighbour(0.3, 1000 / 60)):
            self.score("display: unchanged", own=True, record_as="display")
            folder = self.scratch / "display"
            program = self.build / "bench/calls_unchanged"
            self.tool("update", "--gpu", "--baselines", folder, "--suite", "calls", "--", program)
            for case in self.check("calls", "unchanged", folder):
                trial = "display: unchanged, by a baseline recorded beside it"
                self.rows.append(case | {"trial": trial, "baseline": "same card"})
            names = ["fma", "sum", "graph_100", "round_trips"]
            self.compare("display: compare, 1% more work", "live", "plus_1", names)
            self.compare("display: compare, unchanged", "live", "unchanged", names)

    def side(self, side: str, suite: str, change: str, *arguments: str) -> Path:
        """A build folder that registers one executable."""
        folder = self.scratch / side
        shutil.rmtree(folder, ignore_errors=True)
        file = folder / f"paceline/suites/Release/{suite}.suite"
        file.parent.mkdir(parents=True)
        shutil.copy(self.program(suite, change), folder / "program")
        words = "".join(f"argument={word}\n" for word in (folder / "program", *arguments))
        file.write_text(f"name={suite}\nformat=paceline\n{words}")
        return folder

    def compare(self, trial: str, suite: str, change: str, names: Iterable[str]) -> None:
        only = "--gtest_filter=" + ":".join("*." + name for name in names)
        self.side("a", suite, "unchanged", only)
        self.side("b", suite, change, only)
        report = self.scratch / "compare.json"
        start = time.monotonic()
        self.tool("compare", self.scratch / "a", self.scratch / "b", "--json", report)
        print(f"{trial}: {time.monotonic() - start:.0f} s", flush=True)
        self.rows += [
            case
            | {"trial": trial, "baseline": "none", "verdict": verdict_of(case, change == "planted")}
            for case in json.loads(report.read_text())["cases"]
        ]

    def two_builds(self) -> None:
        self.compare("compare: 1% more work", "live", "plus_1", OVER_20_US)
        self.compare("compare: unchanged", "live", "unchanged", OVER_20_US)

    def short_kernels(self) -> None:
        names = ["empty", "stream_64k", "stream_2m"]
        self.compare("compare: unchanged, under 10 us", "live", "unchanged", names)
        self.compare(
            "compare: unchanged, under 10 us",
            "sweep",
            "unchanged",
            ["Case/?", "Case/1?", "Case/4?"],
        )

    def two_builds_of_calls(self) -> None:
        self.compare("compare: nine mistakes", "calls", "planted", MISTAKES)
        self.compare("compare: unchanged calls", "calls", "unchanged", MISTAKES)

    def save(self, out: Path) -> Path:
        name = self.device["name"].split()[1].lower() + "-" + self.device["uuid"][4:8]
        out.mkdir(parents=True, exist_ok=True)
        lines = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in self.recording)
        (out / f"{name}.jsonl.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))
        with tarfile.open(out / "results.tar.gz", "w:gz") as archive:
            archive.add(self.first_results, "results")
        (out / f"{name}.json").write_text(json.dumps({"device": self.device, "rows": self.rows}))
        return out / f"{name}.json"


def print_table(files: list[Path]) -> None:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    cards: dict[tuple[str, str], set[str]] = defaultdict(set)
    for file in files:
        run = json.loads(file.read_text())
        for row in run["rows"]:
            counts[row["trial"], row["baseline"]][row["verdict"]] += 1
            cards[row["trial"], row["baseline"]].add(run["device"]["uuid"])
    print("| trial | baseline | cards | verdicts | of which |\n| --- | --- | ---: | ---: | --- |")
    for key, verdicts in sorted(counts.items()):
        shares = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
        print(f"| {key[0]} | {key[1]} | {len(cards[key])} | {sum(verdicts.values())} | {shares} |")


def main(arguments: list[str]) -> None:
    if len(arguments) < 2:
        sys.exit(__doc__)
    if arguments[0] == "--table":
        print_table([Path(name) for name in arguments[1:]])
        return
    with tempfile.TemporaryDirectory() as scratch:
        card = Card(Path(arguments[0]).resolve(), Path(scratch))
        trials = {
            "unchanged": card.unchanged,
            "same_card": card.same_card,
            "regressions": card.regressions,
            "other_kind": card.other_kind,
            "recordings": card.recordings,
            "reference": card.reference,
            "reference_sweep": card.reference_of_sweep,
            "short_kernels": card.short_kernels,
            "tight": card.tight,
            "mistakes": card.mistakes,
            "loaded": card.loaded,
            "shared": card.shared,
            "display": card.display,
            "compare": card.two_builds,
            "compare_calls": card.two_builds_of_calls,
        }
        for name in arguments[2:] or trials:
            trials[name]()
            card.save(Path(arguments[1]))
        print_table([card.save(Path(arguments[1]))])


if __name__ == "__main__":
    main(sys.argv[1:])
