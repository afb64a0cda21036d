"""Google Benchmark and NVBench as sources of measurements."""

import json
import os
import unittest
from collections import Counter
from pathlib import Path

from support import BUILD, Scratch, main

PROGRAM = BUILD / "tests/google_benchmark_cases"
REAL_FILES = os.environ.get("PACELINE_FOREIGN_RESULTS")


def nvbench_state(name, device, seconds):
    summary = {
        "tag": "nv/cold/time/gpu/mean",
        "data": [{"name": "value", "type": "float64", "value": str(seconds)}],
    }
    return {
        "name": f"Device={device} {name}",
        "device": device,
        "summaries": [summary],
        "is_skipped": False,
    }


class Formats(Scratch):
    def read(self, content, *options):
        (self.folder / "in.json").write_text(json.dumps(content))
        return self.check(*options, "--from", "in.json")

    @unittest.skipUnless(PROGRAM.exists(), "Google Benchmark is not installed")
    def test_a_real_google_benchmark_program_is_gated(self):
        command = ["--host", "--format", "google-benchmark", "--", PROGRAM]
        self.update(*command, expect=0, TIME_US=100)
        steady, varying = (
            "steady/iterations:3/repeats:3/manual_time",
            "varying<int*>/8/iterations:3/manual_time",
        )
        for environment, verdict in [
            ({"TIME_US": 105}, "pass"),
            ({"TIME_US": 120}, "regressed"),
            ({}, "error"),
        ]:
            run = self.check(*command, **environment)
            self.assertEqual(run.verdicts, {steady: "pass", varying: verdict})
            self.assertAlmostEqual(run.cases[steady]["time_us"], 50)

    def test_a_file_of_aggregates_uses_the_median(self):
        rows = [
            {
                "name": "a_" + kind,
                "run_name": "a",
                "run_type": "aggregate",
                "aggregate_name": kind,
                "real_time": time,
                "time_unit": "ms",
            }
            for kind, time in [("mean", 3), ("median", 2), ("cv", float("nan"))]
        ]
        rows.append({"name": "running_mean", "real_time": 7000})
        run = self.read({"benchmarks": rows}, "--device", "CPU")
        self.assertEqual(
            {name: case["time_us"] for name, case in run.cases.items()},
            {"a": 2000, "running_mean": 7},
        )
        self.assertIn("Pass --device", self.read({"benchmarks": rows}).text)

    def test_an_nvbench_command_gets_a_baseline_for_each_gpu(self):
        failed = {
            "name": "Device=0 n=2",
            "device": 0,
            "is_skipped": True,
            "skip_reason": "Unexpected error: illegal address",
        }
        states = [nvbench_state("n=1", 0, 1e-4), nvbench_state("n=1", 1, 2e-4), failed]
        content = {
            "devices": [{"id": 0, "name": "Test GPU"}, {"id": 1, "name": "Other"}],
            "benchmarks": [{"name": "b", "states": states}],
        }
        self.assertEqual(
            self.read(content, "--device", "Test GPU").verdicts, {"b/n=1": "new", "b/n=2": "error"}
        )
        self.update(
            "--format",
            "nvbench",
            "--",
            "sh",
            "-c",
            '[ "$1" = --json ] && cp in.json "$2"',
            "sh",
            expect=2,
        )
        self.assertEqual(self.stored()["cases"]["b/n=1"]["references"][0]["gpu_us"], [100] * 7)
        self.assertTrue((self.baselines / "other/s.json").exists())


@unittest.skipUnless(REAL_FILES, "PACELINE_FOREIGN_RESULTS names no folder")
class RealFiles(Scratch):
    def source(self, name):
        return [
            *(["--device", "Test GPU"] if name.startswith("gbench") else []),
            "--from",
            Path(REAL_FILES) / f"{name}.json",
        ]

    def test_each_file_is_recorded_and_then_passes(self):
        for name, expected in {
            "gbench-2018-gpu-old-aggregates": {"pass": 26},
            "gbench-2019-v100-errors": {"pass": 25, "error": 7},
            "gbench-2022-repetitions": {"pass": 19},
            "gbench-1.9.4-complexity": {"pass": 19},
            "gbench-upstream-fixture-units": {"pass": 14},
            "nvbench-2021-skip": {"pass": 40, "skipped": 30},
            "nvbench-2021-throughput": {"pass": 2},
            "nvbench-2026-h100": {"pass": 16},
        }.items():
            with self.subTest(name):
                self.baselines = self.folder / name
                self.update(*self.source(name), expect=2 if "error" in expected else 0)
                self.assertEqual(
                    Counter(
                        case["verdict"] for case in self.check(*self.source(name)).report["cases"]
                    ),
                    expected,
                )
        self.assertEqual(
            sorted(path.name for path in (self.folder / "nvbench-2021-skip").iterdir()),
            ["quadro-gp100", "quadro-gv100"],
        )

    def test_units_are_converted(self):
        cases = self.check(*self.source("gbench-upstream-fixture-units")).cases
        self.assertEqual(
            (cases["BM_SameTimes"]["time_us"], cases["BM_DifferentTimeUnit"]["time_us"]),
            (0.01, 1e6),
        )

    def test_a_cut_off_file_is_a_clear_error(self):
        self.assertIn(
            "truncated.json:1522: not valid JSON: the text is cut off",
            self.check(*self.source("gbench-2019-v100-truncated"), expect=2).text,
        )

    def test_five_percent_more_work_under_nvbench_is_caught(self):
        self.update(*self.source("nvbench-2026-h100"), expect=0)
        verdicts = self.check(*self.source("nvbench-2026-h100-plus-5"), expect=1).verdicts
        changed = [
            "spin_10us",
            "fma",
            "saxpy_2m",
            "saxpy_30m",
            "chain_200",
            "agree_826x512x512",
            "gather",
            "graph_50",
        ]
        self.assertEqual(
            {name: verdict for name, verdict in verdicts.items() if verdict != "pass"},
            {"study/workload=" + name: "regressed" for name in changed},
        )


if __name__ == "__main__":
    main()
