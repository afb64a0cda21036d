"""The mistakes that people make when they time kernels, each shown to be impossible on a real GPU."""

import json
import shutil
import subprocess
import sys
from statistics import median

from support import BUILD, Scratch, main, paceline

CASES = BUILD / "tests/gpu_cases"
TIMER_CASES = BUILD / "tests/gpu_timer_cases"
MB = 1 << 20
SPIN_US = 200
CUPTI_12_8 = 26


def gpu_us(line):
    return median(line["gpu_us"])


def spread(values):
    return max(values) / min(values) - 1


class OnGpu(Scratch):
    def perf(self, suite, tests="*", **environment):
        return self.measure(BUILD / "perf_tests" / suite, tests, **environment)


class PerfTests(OnGpu):
    def test_time_per_launch_is_constant_without_synchronization(self):
        lines = self.perf("growth_perf").values()
        self.assertEqual(sorted(line["launches"] for line in lines), [50, 100, 200, 400, 800])
        self.assertEqual({line["synchronizations"] for line in lines}, {0})
        self.assertLess(spread([gpu_us(line) / line["launches"] for line in lines]), 0.02)

    def test_spmm_has_one_mode(self):
        runs = [self.perf("sparse_perf", PACELINE_ATTEMPT=i) for i in range(3)]
        for case in ["Spmm.Batch8", "Spmm.Batch1"]:
            samples = sorted(time for run in runs for time in run[case]["gpu_us"])
            cut = len(samples) // 20
            self.assertLess(spread(samples[cut:-cut]), 0.10, case)

    def test_slow_first_call_is_warm_up_and_in_no_sample(self):
        line = self.perf("solver_perf")["Bicgstab.Gpu"]
        first = line["warmup_us"][0]  # Loading its kernels takes about a millisecond.
        self.assertGreater(first, median(line["wall_us"]) + 500)
        self.assertNotIn(first, line["wall_us"])

    def test_agreement_count_varies_under_one_percent_over_ten_processes(self):
        runs = [self.perf("agreement_perf", PACELINE_ATTEMPT=i) for i in range(10)]
        self.assertLess(spread([gpu_us(run["Agreement.Count"]) for run in runs]), 0.01)


class Counting(OnGpu):
    EXPECTED_SPINS = dict.fromkeys(
        ["DefaultStream", "GivenStream", "NonBlockingStream", "AnotherThread"], 1
    ) | {
        "NotTheReset": 1,
        "TwoStreams": 2,
        "Graph": 3,
        "LoopNode": 10,
        "ChildKernel": 1,
        "DeviceGraph": 1,
    }

    def test_work_anywhere_is_counted(self):
        lines = self.measure(CASES, "Counted.*")
        for name, spins in self.EXPECTED_SPINS.items():
            with self.subTest(name):
                line = lines["Counted." + name]
                is_old = int(line["cupti"]) < CUPTI_12_8
                hidden = name in ("ChildKernel", "DeviceGraph")
                hidden |= is_old and name in ("LoopNode", "Graph")  # The graph follows the loop.
                self.assertEqual(line["timer"], "events" if hidden else "cupti")
                self.assertGreaterEqual(gpu_us(line), 0.995 * spins * SPIN_US)
                self.assertLess(gpu_us(line), spins * SPIN_US * (1.25 if hidden else 1.05))
        self.assertIn(
            "parent launches work from the device", lines["Counted.ChildKernel"]["timer_note"]
        )
        alone = self.measure(CASES, "Counted.Graph")["Counted.Graph"]
        self.assertEqual(alone["timer"], "cupti")

    def test_events_count_it_too_and_say_why(self):
        lines = self.measure(CASES, "Counted.*", PACELINE_CUPTI_LIBRARY="/absent.so")
        for name, spins in self.EXPECTED_SPINS.items():
            with self.subTest(name):
                line = lines["Counted." + name]
                self.assertIn("CUPTI was not found", line["timer_note"])
                self.assertGreaterEqual(gpu_us(line), 0.995 * spins * SPIN_US)

    def test_sample_counts_agree_and_a_cold_cache_is_slower(self):
        lines = self.measure(CASES, "Buffer.SampleCountsAndCaches")
        few, many, cold = (
            lines["Buffer.SampleCountsAndCaches/" + label] for label in ("30", "500", "cold")
        )
        self.assertEqual((len(few["gpu_us"]), len(many["gpu_us"])), (30, 500))
        self.assertLess(spread([gpu_us(few), gpu_us(many)]), 0.01)
        self.assertGreater(gpu_us(cold), 1.1 * gpu_us(many))

    def test_counts_are_exact(self):
        line = self.measure(CASES, "Buffer.Counts")["Buffer.Counts"]
        counts = [
            line[key]
            for key in ("operations", "launches", "bytes_copied", "synchronizations", "allocations")
        ]
        self.assertEqual(counts, [3, 1, 4000, 2, 1])
        self.assertGreater(median(line["transfer_us"]), 0)
        kernel = line["kernels"][0]
        self.assertEqual((kernel["name"], kernel["grid"], kernel["local_bytes"]), ("spin", [1], 0))

    def test_later_measurements_keep_all_their_records(self):
        lines = self.measure(CASES, "Many.MeasurementsWithGaps:Many.DeviceResets")
        self.assertEqual(len(lines), 22)
        for name, line in lines.items():
            self.assertEqual((line["timer"], line.get("invalid_samples")), ("cupti", None), name)
            self.assertAlmostEqual(gpu_us(line), SPIN_US, delta=3)

    def test_a_hundred_thousand_launches_are_all_seen(self):
        line = self.measure(CASES, "Many.Launches")["Many.Launches"]
        self.assertEqual((line["timer"], line["kernels"][0]["launches"]), ("cupti", 100_000))


class Timer(OnGpu):
    def test_tracing_adds_nothing_to_many_short_blocks(self):
        lines = self.measure(TIMER_CASES, "Timer.ShortBlocks")
        self.assertEqual(len(lines), 6)
        for name, line in lines.items():
            self.assertLess(gpu_us(line), median(line["wall_us"]), name)

    def test_equally_fast_kernels_pass_for_each_other(self):
        command = ["--gpu", "--", TIMER_CASES, "--gtest_filter=Timer.Swapped"]
        self.assertEqual(self.update(*command, SWAP="0").code, 0)
        run = self.check(*command, SWAP="1")
        self.assertEqual(list(run.verdicts.values()), ["pass", "pass"])

    def test_a_graph_from_the_device_is_seen_without_separate_compilation(self):
        line = self.measure(TIMER_CASES, "Timer.DeviceGraph")["Timer.DeviceGraph"]
        self.assertEqual(line["timer"], "events")
        self.assertGreater(gpu_us(line), SPIN_US)

    def test_a_cold_cache_holds_no_persisting_lines(self):
        lines = self.measure(TIMER_CASES, "Timer.Persisting")
        warm, cold, persisting = (
            gpu_us(lines["Timer.Persisting/" + label]) for label in ("warm", "cold", "persisting")
        )
        self.assertLess(warm, 0.8 * cold)
        self.assertGreater(persisting, 0.9 * cold)


class Memory(OnGpu):
    def test_peaks_and_leaks_are_exact(self):
        lines = self.measure(TIMER_CASES, "Memory.*")
        found = {
            name.removeprefix("Memory."): (
                line["gauges"]["peak_bytes"] / MB,
                line["gauges"]["leaked_bytes"] / MB,
            )
            for name, line in lines.items()
        }
        expected = {"Plain": (12, 0), "Pitched": (4, 0), "Pool": (8, 0), "Leak": (2, 2)}
        expected |= {"Replaced": (8, 0), "FreedByTheReset": (8, 0), "Copies": (0, 0)}
        expected |= {"Graph/large": (256, 0), "Graph/small": (64, 0)}
        self.assertEqual(found, expected)
        self.assertEqual(lines["Memory.Pool"]["traits"]["pool_threshold_bytes"], 64 * MB)
        copies = lines["Memory.Copies"]
        self.assertEqual(copies["gauges"]["transfer_bytes"], 3 * MB)
        self.assertEqual(copies["traits"]["pageable_bytes"], MB)


class Waits(OnGpu):
    def test_a_call_counts_as_a_wait_exactly_if_it_blocks(self):
        lines = self.measure(TIMER_CASES, "Wait.*")
        self.assertEqual(len(lines), 41)
        for name, line in lines.items():
            self.assertEqual(line["gauges"]["waits"], line["gauges"]["counters"]["blocked"], name)


class Effects(OnGpu):
    def effects(self, tests, change):
        lines = self.measure(BUILD / "bench/effects", tests, CHANGE=change, PACELINE_ATTEMPT=1)
        return {name.removeprefix("Effect."): line for name, line in lines.items()}

    def test_a_wait_names_its_call_and_its_function(self):
        line = self.effects("*.downloads_to_pageable", "planted")["downloads_to_pageable"]
        site = next(each for each in line["sites"] if each["gauge"] == "waits")
        self.assertEqual((site["call"], site["function"]), ("cudaMemcpyAsync", "read_status"))

    def test_nothing_leaks_after_a_graph_or_into_a_cache(self):
        lines = self.effects("*.kernel_in_a_graph:*fills*:*lazily", "harmless")
        self.assertEqual(len(lines), 5)
        for name, line in lines.items():
            leaks = {value for key, value in line["gauges"].items() if key.startswith("leaked")}
            self.assertEqual(leaks, {0}, name)


class Code(OnGpu):
    def lines(self, **environment):
        lines = self.measure(TIMER_CASES, "Code.*", **environment)
        return {name.removeprefix("Code.Launch/"): line for name, line in lines.items()}

    def test_a_fingerprint_follows_the_code_and_no_name_or_address(self):
        lines = self.lines()
        base = lines["base"]["kernels"][0]["fingerprint"]
        changed = {
            name: [part for part in base if line["kernels"][0]["fingerprint"][part] != base[part]]
            for name, line in lines.items()
        }
        expected = {
            name: [] for name in ("base", "moved", "pooled", "renamed", "graph", "after a graph")
        }
        expected |= {"block": ["shape"], "rounds": ["arguments"], "graph rounds": ["arguments"]}
        self.assertEqual(changed, expected | {"strided": ["code"]})
        for name, line in lines.items():
            is_same = line["fingerprint"] == lines["base"]["fingerprint"]
            self.assertEqual(is_same, not changed[name], name)

    def test_every_process_has_the_same_fingerprints_of_libraries_too(self):
        for suite in ("agreement_perf", "gemm_perf", "solver_perf", "sparse_perf"):
            first, second = (self.perf(suite, PACELINE_ATTEMPT=i) for i in (0, 3))
            for name, line in first.items():
                with self.subTest(name):
                    self.assertEqual(set(line["fingerprint"]), {"code", "shape", "arguments"})
                    if name.startswith("Spmm"):  # cuSPARSE leaves the padding of a struct unset.
                        line["fingerprint"].pop("arguments")
                        second[name]["fingerprint"].pop("arguments")
                    self.assertEqual(line["fingerprint"], second[name]["fingerprint"])

    def test_a_fingerprint_does_not_depend_on_the_tests_before(self):
        program = BUILD / "bench/live_unchanged"
        together = self.measure(program)
        for name, line in self.measure(program, "*.two_streams:*.gemm_*:*.occupancy").items():
            self.assertEqual(line["fingerprint"], together[name]["fingerprint"], name)

    def test_work_is_counted(self):
        lines = self.lines(PACELINE_WORK=1)
        if "work_note" in lines["base"]:
            self.skipTest(lines["base"]["work_note"])

        def ratio(name, counter):
            return median(lines[name]["work"][counter]) / median(lines["base"]["work"][counter])

        self.assertAlmostEqual(ratio("moved", "instructions"), 1, delta=0.001)
        self.assertAlmostEqual(ratio("rounds", "instructions"), 2, delta=0.1)
        self.assertAlmostEqual(ratio("graph rounds", "instructions"), 2, delta=0.1)
        self.assertAlmostEqual(ratio("strided", "l1_sectors"), 8, delta=0.5)


class Faults(OnGpu):
    def test_each_is_a_clear_error_and_spares_the_next_test(self):
        run = self.check("--gpu", "--", CASES, "--gtest_filter=Fault.*")
        self.assertEqual(run.code, 2)
        self.assertIn("did no GPU work", run.cases["Fault.NoGpuWork"]["reason"])
        self.assertIn("CUDA error", run.cases["Fault.BadLaunch"]["reason"])
        self.assertIn("illegal memory access", run.cases["Fault.IllegalAddress"]["reason"])
        self.assertEqual(run.verdicts["Fault.NoneAfterTheOthers"], "new")

    def test_a_test_that_leaves_the_gpu_changed_spares_the_next(self):
        run = self.check("--gpu", "--", TIMER_CASES, "--gtest_filter=Harm.*")
        self.assertEqual(list(run.verdicts.values()), ["new"] * 4, run.text)

    def test_a_hidden_gpu_is_unavailable(self):
        run = self.check(
            "--gpu", "--", CASES, "--gtest_filter=Counted.Graph", CUDA_VISIBLE_DEVICES="-1"
        )
        self.assertEqual((run.code, run.verdicts), (77, {"Counted.Graph": "unavailable"}))

    def test_nvml_and_cuda_speak_of_one_card(self):
        line = self.measure(CASES, "Counted.GivenStream")["Counted.GivenStream"]
        device = line["device"]
        query = [
            "nvidia-smi",
            "-i",
            device["uuid"],
            "--query-gpu=name,enforced.power.limit",
            "--format=csv,noheader,nounits",
        ]
        name, watts = subprocess.check_output(query, text=True).split(",")
        self.assertEqual((device["name"], device["power_limit_w"]), (name, float(watts)))

    def test_perf_tests_are_clean_under_compute_sanitizer(self):
        if not shutil.which("compute-sanitizer"):
            self.skipTest("compute-sanitizer is not installed")
        for suite, tests in [
            ("agreement_perf", "*"),
            ("growth_perf", "*/50"),
            ("solver_perf", "*"),
            ("sparse_perf", "*"),
            ("gemm_perf", "*"),
        ]:
            with self.subTest(suite):
                lines = self.measure(
                    BUILD / "perf_tests" / suite,
                    tests,
                    launcher=["compute-sanitizer", "--error-exitcode", "9"],
                )
                for line in lines.values():
                    self.assertIn("sanitizer holds CUPTI", line["timer_note"])


if __name__ == "__main__":
    probe = json.loads(subprocess.check_output([paceline().with_name("paceline-probe")]))
    if "unavailable" in probe:
        print("Skipped:", probe["unavailable"])
        sys.exit(77)
    main()
