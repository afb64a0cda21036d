#!/usr/bin/env python3
"""The live scoreboard: verdicts of the real tool on this machine's GPU.

    bench/live.py BUILD OUT [TRIAL...]      run the trials, and write OUT/<card>.json
    bench/live.py --table FILE...           add up those files

The card is judged by bench/baselines, which other cards recorded, and by a baseline of its own.
OUT/<card>.jsonl.gz is a recording for bench/replay.py; OUT/results.tar.gz is for `update --from`.
"""

import contextlib
import gzip
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Case = dict[str, Any]
FLEET = Path(__file__).resolve().parent / "baselines"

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


class Card:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build = build
        self.scratch = scratch
        self.own = scratch / "own"
        self.rows: list[Case] = []
        self.recording: list[Case] = []
        first = self.check("unchanged", self.own, "--strict")  # Seven processes of every case.
        self.device = first[0]["processes"][0]["device"]
        self.keep("unchanged", first)
        self.first_results = (scratch / "results").rename(scratch / "first")
        self.tool(
            "update", "--baselines", self.own, "--from", self.first_results
        ).check_returncode()
        by_fleet = self.check("unchanged", FLEET)
        self.fleet_exists = all(case["verdict"] != "new" for case in by_fleet)
        self.kind = "kind unknown" if any("card" in case for case in by_fleet) else "kind known"

    def tool(self, *arguments: object) -> "subprocess.CompletedProcess[str]":
        command = [str(word) for word in (self.build / "bin/paceline", *arguments)]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)

    def check(self, change: str, baselines: Path, *options: str) -> list[Case]:
        results = self.scratch / "results"
        run = self.tool(
            "check",
            "--gpu",
            "--baselines",
            baselines,
            "--suite",
            "live",
            "--results",
            results,
            *options,
            "--",
            self.build / f"bench/live_{change}",
        )
        if run.returncode == 2:
            sys.exit(run.stdout)
        cases: list[Case] = json.loads(next(results.glob("*.json")).read_text())["cases"]
        return cases

    def keep(self, condition: str, cases: list[Case]) -> None:
        for case in cases:
            for number, process in enumerate(case["processes"]):
                short = {
                    key: value[:15] if key.endswith("_us") and isinstance(value, list) else value
                    for key, value in process.items()
                }
                short["device"] = {"name": process["device"]["name"]}
                self.recording.append(short | {"condition": condition, "process": number})

    def score(
        self,
        trial: str,
        change: str = "unchanged",
        *,
        own: bool = False,
        only: list[str] | None = None,
        tolerance: str | None = None,
        record_as: str = "",
    ) -> None:
        start = time.monotonic()
        own = own or not self.fleet_exists
        options = ["-R", f"Live\\.({'|'.join(only)})$"] if only else []
        options += ["--tolerance", tolerance] if tolerance else []
        cases = self.check(change, self.own if own else FLEET, *options)
        print(f"{trial}: {time.monotonic() - start:.0f} s", flush=True)
        if record_as:
            self.keep(record_as, cases)
        for case in cases:
            name = case["case"].removeprefix("Live.")
            row = {
                key: case.get(key)
                for key in ("case", "verdict", "reason", "details", "comparisons")
            }
            if own and "card" in case:
                row["verdict"] = f"{row['verdict']}, but called another kind"
            if (
                change == "planted"
                and case["verdict"] == "regressed"
                and PLANTED[name] not in "\n".join(case["details"])
            ):
                row["verdict"] = "regressed, cause not named"
            self.rows.append(
                row
                | {
                    "trial": trial,
                    "baseline": "same card" if own else self.kind,
                    "processes": len(case["processes"]),
                }
            )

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

    def unchanged(self) -> None:
        for _ in range(6):
            self.score("unchanged")

    def same_card(self) -> None:
        for _ in range(10):
            self.score("unchanged", own=True)

    def regressions(self) -> None:
        self.score("planted mistakes", "planted", only=list(PLANTED), record_as="planted")
        self.score("5% more work", "plus_5", only=SCALED, record_as="work_plus_5")

    def tight(self) -> None:
        self.score(
            "2% more work at TOLERANCE 1",
            "plus_2",
            own=True,
            only=SCALED,
            tolerance="1",
            record_as="work_plus_2",
        )
        for _ in range(3):
            self.score("unchanged at TOLERANCE 1", own=True, tolerance="1")

    def disturbed(self) -> None:
        for percent, condition in (("100", "gpu_shared"), ("20", "gpu_shared_lightly")):
            with self.beside([[str(self.build / "bench/neighbour"), percent, "300"]]):
                self.score(f"unchanged, GPU shared at {percent}% duty", record_as=condition)
        loop = ["sh", "-c", "echo ready; while kill -0 $PPID; do :; done"]
        with self.beside([loop] * 2 * (os.cpu_count() or 1)):
            self.score("unchanged, every core loaded", record_as="cpu_loaded")
        subprocess.run(
            [self.build / "perf_tests/gemm_perf", "--gtest_filter=*Bf16*", "--gtest_repeat=2"],
            stdout=subprocess.DEVNULL,
            check=True,
        )
        self.score("unchanged, after a power-hungry case")

    def two_builds(self) -> None:
        """`paceline compare`, between two build folders that register one executable each."""
        for change in ("unchanged", "plus_1"):
            suite = self.scratch / change / "paceline/suites/Release/live.suite"
            suite.parent.mkdir(parents=True)
            only = ":".join(
                "Live." + name for name in SCALED if name != "spin_10us"
            )  # Kernels over 20 us.
            suite.write_text(
                f"name=live\nformat=paceline\nargument={self.build}/bench/live_{change}\nargument=--gtest_filter={only}\n"
            )
        report = self.scratch / "compare.json"
        for change, trial in (
            ("plus_1", "compare: 1% more work"),
            ("unchanged", "compare: unchanged"),
        ):
            print(
                self.tool(
                    "compare", self.scratch / "unchanged", self.scratch / change, "--json", report
                ).stdout
            )
            self.rows += [
                case | {"trial": trial, "baseline": "none"}
                for case in json.loads(report.read_text())["cases"]
            ]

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
            "tight": card.tight,
            "disturbed": card.disturbed,
            "compare": card.two_builds,
        }
        for name in arguments[2:] or trials:
            trials[name]()
            card.save(Path(arguments[1]))
        print_table([card.save(Path(arguments[1]))])


if __name__ == "__main__":
    main(sys.argv[1:])
