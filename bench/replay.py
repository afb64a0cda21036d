#!/usr/bin/env python3
"""The replay scoreboard: the real `paceline update` and `check`, fed from recordings. It needs no GPU.

    bench/replay.py TOOL

bench/recordings holds one recording for each card, in the measurement protocol with "condition" and
"process" added. A card is judged by baselines from other cards of its model, once with each of its
processes coming first. Exits 1 if a target is missed.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Processes = dict[str, list[str]]  # The lines of each case.
Card = dict[str, Processes]  # By condition.
Scores = dict[
    tuple[str, bool], Counter[str]
]  # By condition, and by whether the kind of card was known.

RECORDINGS = Path(__file__).parent / "recordings"
# The cards to judge, and those that record their baselines. No threshold was tuned on held_out.
TUNED = {"live": ("live/*", "live/*"), "study": ("study/*", "study/*")}
HELD_OUT = {"held out": ("held_out/*", "live/*")}
CAPPED = {"200 W by 700 W": ("capped/*-200w.*", "capped/*-700w.*")}
CALLS = {"whole calls": ("calls/*", "calls/*")}  # bench/calls.cu
CODE = {"code or card": ("code/*", "code/*")}  # Two kinds, with fingerprints and work.

HARMLESS = ["unchanged", "moved_buffers", "cpu_loaded", "gpu_shared", "gpu_shared_lightly"]
FEED = ["sh", "-c", 'cat "$0/$PACELINE_ATTEMPT" >> "$PACELINE_OUTPUT"']


def read_card(file: Path) -> tuple[str, Card]:
    data = gzip.decompress(file.read_bytes())
    card: Card = defaultdict(lambda: defaultdict(list))
    for line in data.decode().splitlines():
        record = json.loads(line)
        card[record["condition"]][record["case"]].append(line)
    return record["device"]["name"], card


def as_recorded(card: Card) -> Processes:
    """The processes that `update` would have seen: buffers lie still in the first, and are moved after."""
    moved = card.get("moved_buffers")
    return {
        case: lines[:1] + moved[case] if moved else lines
        for case, lines in card["unchanged"].items()
    }


def is_on_another_kind(case: dict[str, Any]) -> bool:
    return any(effect["cause"] == "other_kind" for effect in case.get("card", []))


class Replay:
    def __init__(self, tool: str, scratch: Path) -> None:
        self.tool = tool
        self.scratch = scratch

    def run(self, verb: str, processes: Processes, first: int, *options: str) -> str:
        for attempt in range(7):
            text = "".join(
                lines[(first + attempt) % len(lines)] + "\n" for lines in processes.values()
            )
            (self.scratch / str(attempt)).write_text(text)
        command = [
            self.tool,
            verb,
            "--baselines",
            str(self.scratch / "baselines"),
            "--suite",
            "replay",
            *options,
        ]
        environment = {
            key: value for key, value in os.environ.items() if not key.startswith("PACELINE_")
        }
        environment["PACELINE_STRICT"] = "0"  # The scoreboard is the same in CI.
        run = subprocess.run(
            [*command, "--", *FEED, str(self.scratch)],
            capture_output=True,
            text=True,
            env=environment,
            check=False,
        )
        if run.returncode == 2:
            sys.exit(run.stdout + run.stderr)
        return run.stdout

    def check(self, processes: Processes, first: int) -> list[dict[str, Any]]:
        report = self.scratch / "verdicts.json"
        self.run("check", processes, first, "--json", str(report))
        cases: list[dict[str, Any]] = json.loads(report.read_text())["cases"]
        return cases

    def record(self, card: Card) -> None:
        """As the manual says: a plain update, then a reason for each case that a kind of card slows."""
        self.run("update", as_recorded(card), 0)
        slower = [
            f"--case=replay.{case['case']}"
            for case in self.check(as_recorded(card), 0)
            if case["verdict"] == "inconclusive" and is_on_another_kind(case)
        ]
        if slower:
            self.run("update", as_recorded(card), 0, *slower, "--accept", "another kind of card")

    def score(self, card: Card, others: list[Card], scores: Scores) -> None:
        for other in others:
            self.record(other)
        unchanged = self.check(as_recorded(card), 0)
        known = sum(map(is_on_another_kind, unchanged)) <= len(unchanged) / 2
        for condition, processes in card.items():
            for first in range(max(map(len, processes.values()))):
                for case in self.check(processes, first):
                    if first < len(processes.get(case["case"], [])):
                        scores[condition, known][case["verdict"]] += 1


def score_sets(tool: str, sets: dict[str, tuple[str, str]]) -> Scores:
    """Prints a row for each set, condition and kind, and returns their sum."""
    total: Scores = defaultdict(Counter)
    for title, (judged, recording) in sets.items():
        recorders = {file: read_card(file) for file in sorted(RECORDINGS.glob(recording))}
        scores: Scores = defaultdict(Counter)
        for file in sorted(RECORDINGS.glob(judged)):
            model, card = read_card(file)
            others = [
                other for each, (name, other) in recorders.items() if name == model and each != file
            ]
            with tempfile.TemporaryDirectory() as scratch:
                Replay(tool, Path(scratch)).score(card, others, scores)
        for (condition, known), counts in sorted(scores.items()):
            total[condition, known] += counts
            cells = [title, condition, "known" if known else "unknown", sum(counts.values())]
            cells += [counts[verdict] for verdict in ("regressed", "inconclusive", "faster")]
            print("| " + " | ".join(map(str, cells)) + " |")
    return total


def share(
    title: str,
    scores: Scores,
    verdict: str,
    conditions: list[str],
    kinds: Sequence[bool] = (True, False),
) -> float:
    """Prints and returns the share of some trials that had a verdict."""
    counts = sum(
        (scores.get((condition, known), Counter()) for condition in conditions for known in kinds),
        Counter[str](),
    )
    found = counts[verdict] / max(sum(counts.values()), 1)
    print(f"{title}: {counts[verdict]} of {sum(counts.values())} {verdict} ({found:.2%})")
    return found


def main(arguments: list[str]) -> int:
    if len(arguments) != 1:
        sys.exit(__doc__)
    print(
        "| recordings | condition | kind of card | verdicts | regressed | inconclusive | faster |"
    )
    print("| --- | --- | --- | ---: | ---: | ---: | ---: |")
    tuned, held_out, capped, calls, code = (
        score_sets(arguments[0], sets) for sets in (TUNED, HELD_OUT, CAPPED, CALLS, CODE)
    )
    print()
    met = [
        share("Unchanged (target: at most 0.1%)", tuned, "regressed", HARMLESS) <= 0.001,
        share("5% more work, kind known (target: 95%)", tuned, "regressed", ["work_plus_5"], [True])
        >= 0.95,
        share("Capped, unchanged (target: none)", capped, "regressed", ["unchanged"]) == 0,
        share("Capped, unchanged (target: 70%)", capped, "pass", ["unchanged"]) >= 0.70,
        share("Whole calls, unchanged (target: none)", calls, "regressed", ["unchanged"]) == 0,
        share("Whole calls, mistakes (target: 8 in 9)", calls, "regressed", ["mistake"]) >= 8 / 9,
        share("Another kind, unchanged (target: 98%)", code, "pass", ["unchanged"]) >= 0.98,
        share(
            "Another kind, unchanged or harmless (target: none)",
            code,
            "regressed",
            ["unchanged", "harmless"],
        )
        == 0,
        share("Another kind, 5% more work (target: 90%)", code, "regressed", ["work_plus_5"])
        >= 0.9,
    ]
    share("5% more work, kind unknown, by time alone", tuned, "regressed", ["work_plus_5"], [False])
    share("Held out, unchanged", held_out, "regressed", HARMLESS)
    share("Held out, 5% more work, kind known", held_out, "regressed", ["work_plus_5"], [True])
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
