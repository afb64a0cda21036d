#!/usr/bin/env python3
"""The replay scoreboard: the real `paceline update` and `check`, fed from recordings. It needs no GPU.

    bench/replay.py TOOL [FOLDER...]

Each folder holds one recording for each card, as .jsonl or .jsonl.gz, in the measurement protocol
with "condition" and "process" added. The default is each folder in bench/recordings. A card is judged
by baselines from the other cards of its model, once with each of its processes coming first.
Exits 1 if a target is missed.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

Processes = dict[str, list[str]]  # The lines of each case.
Card = dict[str, Processes]  # By condition.
Scores = dict[
    tuple[str, bool], Counter[str]
]  # By condition, and by whether the kind of card was known.

HARMLESS = ["unchanged", "moved_buffers", "cpu_loaded", "gpu_shared", "gpu_shared_lightly"]
FEED = ["sh", "-c", 'cat "$0/$PACELINE_ATTEMPT" >> "$PACELINE_OUTPUT"']


def read_card(file: Path) -> tuple[str, Card]:
    data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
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

    def score(self, card: Card, others: list[Card], scores: Scores) -> None:
        for other in others:
            self.run("update", as_recorded(other), 0)
        known = (
            self.run("update", as_recorded(card), 0, "--dry-run").count("new kind")
            <= len(card["unchanged"]) / 2
        )
        report = self.scratch / "verdicts.json"
        for condition, processes in card.items():
            for first in range(max(map(len, processes.values()))):
                self.run("check", processes, first, "--json", str(report))
                for case in json.loads(report.read_text())["cases"]:
                    if first < len(processes.get(case["case"], [])):
                        scores[condition, known][case["verdict"]] += 1


def score_folder(tool: str, folder: Path) -> Scores:
    cards = [read_card(file) for file in sorted(folder.glob("*.jsonl*"))]
    scores: Scores = defaultdict(Counter)
    for model, card in cards:
        others = [other for name, other in cards if name == model and other is not card]
        if others:
            with tempfile.TemporaryDirectory() as scratch:
                Replay(tool, Path(scratch)).score(card, others, scores)
    return scores


def share_regressed(scores: Scores, conditions: list[str], kinds: list[bool]) -> tuple[float, str]:
    counts = sum(
        (scores.get((condition, known), Counter()) for condition in conditions for known in kinds),
        Counter[str](),
    )
    share = counts["regressed"] / max(sum(counts.values()), 1)
    return share, f"{counts['regressed']} of {sum(counts.values())} ({share:.2%})"


def main(arguments: list[str]) -> int:
    if not arguments:
        sys.exit(__doc__)
    folders = [Path(name) for name in arguments[1:]] or sorted(
        (Path(__file__).parent / "recordings").glob("*/")
    )
    total: Scores = defaultdict(Counter)
    print(
        "| recordings | condition | kind of card | verdicts | regressed | inconclusive | faster |\n| --- | --- | --- | ---: | ---: | ---: | ---: |"
    )
    for folder in folders:
        for (condition, known), counts in sorted(score_folder(arguments[0], folder).items()):
            total[condition, known] += counts
            cells = [folder.name, condition, "known" if known else "unknown", sum(counts.values())]
            cells += [counts[verdict] for verdict in ("regressed", "inconclusive", "faster")]
            print("| " + " | ".join(map(str, cells)) + " |")

    alarms, alarms_text = share_regressed(total, HARMLESS, [True, False])
    caught, caught_text = share_regressed(total, ["work_plus_5"], [True])
    print(f"\nFalse alarms: {alarms_text}; the target is at most 0.1%.")
    print(
        f"5% more work caught, where the baselines know the kind of card: {caught_text}; the target is at least 95%."
    )
    print(
        f"5% more work caught, on all cards: {share_regressed(total, ['work_plus_5'], [True, False])[1]}."
    )
    return 0 if alarms <= 0.001 and caught >= 0.95 else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
