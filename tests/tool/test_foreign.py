"""Google Benchmark and NVBench as sources of measurements."""

import json
import os
import unittest
from collections import Counter
from pathlib import Path

from support import BUILD, Scratch, main

PROGRAM = BUILD / "tests/google_benchmark_cases"
REAL_FILES = os.environ.get("PACELINE_FOREIGN_RESULTS")


def summaries(values):
    return [
        {"tag": "nv/" + tag, "data": [{"name": "value", "type": "float64", "value": str(value)}]}
        for tag, value in values.items()
    ]


def nvbench_state(name, device, seconds, more=None):
    return {
        "name": f"Device={device} {name}",
        "device": device,
        "summaries": summaries({"cold/time/gpu/mean": seconds} | (more or {})),
        "is_skipped": False,
    }


def nvbench_file(*states, gpus=("Test GPU",)):
    return {
        "devices": [{"id": i, "name": name} for i, name in enumerate(gpus)] or None,
        "benchmarks": [{"name": "b", "states": states}],
    }


def row(aggregate=None, **more):
    """A row of the Google Benchmark `a`, which has three repetitions."""
    made = {"name": "a", "run_name": "a", "run_type": "iteration", "repetitions": 3}
    if aggregate:
        made |= {"name": "a_" + aggregate, "run_type": "aggregate", "aggregate_name": aggregate}
    return made | {"iterations": 3, "real_time": 40.0, "time_unit": "us"} | more


class Formats(Scratch):
    def read(self, content, *options):
        text = content if isinstance(content, bytes) else json.dumps(content).encode()
        (self.folder / "in.json").write_bytes(text)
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

    @unittest.skipUnless(PROGRAM.exists(), "Google Benchmark is not installed")
    def test_a_program_cannot_hide_a_failed_repetition_in_its_aggregates(self):
        command = ["--host", "--format", "google-benchmark", "--", PROGRAM]
        flags = ["--benchmark_repetitions=4", "--benchmark_report_aggregates_only=true"]
        run = self.check(*command, *flags, expect=2, TIME_US=100, FAILING_REPETITION=3)
        self.assertIn("this repetition fails", run.text)

    def test_counters_and_context_may_have_any_name(self):
        names = [*row("median"), "error_occurred", "skipped", "repetition_index", "family_index"]
        names += ["case", "cases", "benchmarks", "states"]
        for rows in ([row(), row()], [row("mean"), row("median")]):
            for value in ("1.0e+00", "NaN"):
                counters = "".join(f', "{name}": {value}' for name in names) + "}"
                text = ", ".join(json.dumps(each)[:-1] + counters for each in rows)
                text = '{"context": {"date": "1", "date": "2"}, "benchmarks": [' + text + "]}"
                run = self.read(text.encode(), "--device", "CPU")
                self.assertEqual((run.verdicts, run.cases["a"]["time_us"]), ({"a": "new"}, 40))
        twice = b'{"benchmarks": [], "benchmarks": []}'
        self.assertIn("appears twice", self.read(twice, "--device", "CPU").text)

    def test_a_label_may_hold_any_bytes(self):
        text = json.dumps({"benchmarks": [row(label="?")]}).encode().replace(b"?", b"\x1b\xb5")
        self.assertEqual(self.read(text, "--device", "CPU").verdicts, {"a": "new"})

    def test_what_aggregates_or_a_skip_would_hide_is_an_error(self):
        for rows, cause in [
            ([row("mean", iterations=2), row("median", iterations=2)], "only 2 of its 3"),
            ([row("median"), row("median", real_time=900.0)], "two benchmarks"),
            ([row(family_index=0), row("median", family_index=1)], "two benchmarks"),
            ([row(repetitions=1), row("median")], "two benchmarks"),
            ([row(repetition_index=0), row(repetition_index=0)], "two benchmarks"),
            ([row(skipped=True), row(error_occurred=True, error_message="wrong")], "wrong"),
            ([row("max")], "no repetition, median or mean"),
        ]:
            run = self.read({"benchmarks": rows}, "--device", "CPU")
            self.assertEqual(run.verdicts, {"a": "error"})
            self.assertIn(cause, run.text)

    def test_a_run_that_is_no_measurement_is_an_error(self):
        state = nvbench_state("n=1", 0, 1e-4)
        once = nvbench_state("n=1", 0, 1e-4, {"cold/sample_size": 1, "cold/walltime": 0.01})
        for content, cause in [
            ({"context": {"dry_run": "true"}, "benchmarks": [row()]}, "--benchmark_dry_run"),
            (nvbench_file(state) | {"meta": {"argv": ["b", "--profile"]}}, "--profile"),
            (nvbench_file(state) | {"meta": {"argv": ["b", "--run-once"]}}, "--run-once"),
            (nvbench_file(once), "ran once"),
            (nvbench_file(state | {"summaries": state["summaries"] * 2}), "exec() more than once"),
        ]:
            run = self.read(content, "--device", "Test GPU")
            self.assertEqual((run.code, cause in run.text), (2, True), run.text)
        timed_out = nvbench_state("n=1", 0, 20, {"cold/sample_size": 1, "cold/walltime": 20})
        self.assertEqual(self.read(nvbench_file(timed_out)).verdicts, {"b/n=1": "new"})

    def test_a_second_gpu_of_one_name_loses_no_case_and_no_failure(self):
        failed = {"is_skipped": True, "skip_reason": "Unexpected error: illegal address"}
        content = nvbench_file(
            nvbench_state("both", 0, 1e-4),
            nvbench_state("fails", 0, 1e-4),
            nvbench_state("twin", 0, 1e-4),
            nvbench_state("twin", 0, 1e-4),
            nvbench_state("both", 1, 2e-4),
            nvbench_state("fails", 1, 1e-4) | failed,
            nvbench_state("second", 1, 1e-4),
            gpus=["Test GPU"] * 2,
        )
        run = self.read(content)
        self.assertEqual(
            run.verdicts,
            {"b/both": "new", "b/fails": "error", "b/second": "new", "b/twin": "error"},
        )
        self.assertEqual(run.cases["b/both"]["time_us"], 100)

    def test_a_cpu_only_state_has_its_device_whatever_number_it_gives(self):
        times = summaries({"cpu_only/time/cpu/mean": 1e-4})
        states = [
            {"name": f"case={i}", "device": device, "summaries": times}
            for i, device in enumerate([0, 1, 32767, -5, None])
        ]
        for gpus, options, device in [
            (["Test GPU", "Other"], [], "Test GPU"),
            (["Test GPU", "Other"], ["--host", "--device", "CPU"], "CPU"),
            ([], ["--device", "CPU"], "CPU"),
        ]:
            cases = self.read(nvbench_file(*states, gpus=gpus), *options).report["cases"]
            self.assertEqual(
                [(each["verdict"], each["device"]) for each in cases], [("new", device)] * 5
            )

    def test_a_median_is_not_compared_with_a_mean(self):
        median = {"cold/time/gpu/median": 1e-4}
        for old, now in [
            (
                nvbench_file(nvbench_state("", 0, 1e-4)),
                nvbench_file(nvbench_state("", 0, 2e-4, median)),
            ),
            (
                {"benchmarks": [row("mean")]},
                {"benchmarks": [row("mean", real_time=80.0), row("median")]},
            ),
        ]:
            self.file.unlink(missing_ok=True)
            self.read(old)
            self.update("--device", "Test GPU", *self.thrice("in.json"), expect=0)
            run = self.read(now, "--strict", "--device", "Test GPU")
            self.assertEqual((run.code, "statistic mean -> median" in run.text), (4, True))

            # Release 0.1.0 stored no statistic.
            self.file.write_text(self.file.read_text().replace(', "statistic": "mean"', ""))
            for content in (old, now):
                self.assertEqual(self.read(content, "--strict", "--device", "Test GPU").code, 0)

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
    def source(self, name, to_record=False):
        file = Path(REAL_FILES) / f"{name}.json"
        device = ["--device", "Test GPU"] if name.startswith("gbench") else []
        return device + (self.thrice(file) if to_record else ["--from", file])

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
                self.update(
                    *self.source(name, to_record=True), expect=2 if "error" in expected else 0
                )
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
        self.update(*self.source("nvbench-2026-h100", to_record=True), expect=0)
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
