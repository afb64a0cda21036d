"""The real CUDA device of the sampler, on the stand-in for the driver and CUPTI."""

import json
import os
import shutil
import unittest
from pathlib import Path
from statistics import median

from support import BUILD, main
from traced import DRIVER, Traced

CASES = BUILD / "tests/stand_in_cases"
CUPTI_12_1, CUPTI_12_4, CUPTI_12_8, CUPTI_13 = 18, 22, 26, 130001
STORED_ARGUMENTS = "33612bb9c7855467"  # Baselines hold such digests, so it may never change.


class Measure(Traced):
    def timing(self, case, **environment):
        line = self.measure(CASES, case, **environment)[case]
        return line["timer"], round(median(line["gpu_us"]))

    def test_a_call_is_counted_and_timed(self):
        (line,) = self.measure(CASES, "StandIn.Call").values()
        self.assertEqual((median(line["gpu_us"]), median(line["transfer_us"])), (100, 1))
        self.assertEqual((line["launches"], line["allocations"]), (1, 1))
        self.assertEqual((line["gauges"]["waits"], line["gauges"]["peak_bytes"]), (2, 1 << 22))
        self.assertEqual(line["kernels"][0]["local_bytes"], 16)
        self.assertEqual(line["sm_mhz"], 2000)
        self.assertIn("bus", line["canaries_us"])

    def test_a_slower_kernel_fails_from_end_to_end(self):
        suite = ["--gpu", "--", CASES, "--gtest_filter=StandIn.Call"]
        self.update(*suite, expect=0)
        self.assertIn("scale", self.check(*suite, expect=1, SLOW=1).text)

    def arguments(self, cases, **environment):
        lines = self.measure(CASES, cases, **environment).values()
        return [line["kernels"][0]["fingerprint"]["arguments"] for line in lines]

    def test_arguments_are_read_with_no_call_of_the_driver_in_a_callback(self):
        self.assertEqual(self.arguments("Arguments.*", STAND_IN_REENTRY=0), [STORED_ARGUMENTS] * 3)

    def test_arguments_that_the_call_before_did_not_foretell_read_the_same(self):
        self.assertEqual(self.arguments("Unforeseen.*"), [STORED_ARGUMENTS] * 2)

    def test_every_cupti_times_what_it_sees_and_no_case_reads_low(self):
        for version, of_loop in [
            (CUPTI_12_1, "events"),
            (CUPTI_12_4, "events"),
            (CUPTI_12_8, "cupti"),
        ]:
            for case, timing in [
                ("StandIn.Call", ("cupti", 100)),
                ("StandIn.Loop", (of_loop, 200)),
                ("Unknown.Alone", ("events", 300)),
                ("Unknown.AfterAKernel", ("events", 400)),
            ]:
                self.assertEqual(self.timing(case, STAND_IN_CUPTI=version), timing, (version, case))

    def test_a_wait_for_the_device_counts_once_under_every_cupti(self):
        for version in [CUPTI_12_1, CUPTI_13]:
            (line,) = self.measure(CASES, "StandIn.Wait", STAND_IN_CUPTI=version).values()
            self.assertEqual((line["gauges"]["waits"], line["synchronizations"]), (1, 1), version)

    def test_an_older_cupti_leaves_a_baseline_of_a_loop_unjudged(self):
        suite = ["--gpu", "--", CASES, "--gtest_filter=StandIn.Loop"]
        self.update(*suite, expect=0)
        run = self.check(*suite, expect=77, STAND_IN_CUPTI=CUPTI_12_4)
        self.assertIn("takes CUPTI 12.8 and driver 565. This is CUPTI 12.4", run.text)

    def test_after_a_loop_an_older_cupti_times_no_graph_in_that_process(self):
        both, old = "StandIn.Loop:StandIn.PlainGraph", {"STAND_IN_CUPTI": CUPTI_12_4}
        line = self.measure(CASES, both, **old)["StandIn.PlainGraph"]
        self.assertIn("earlier in this process a graph has a loop", line["timer_note"])
        self.update("--gpu", "--", CASES, "--gtest_filter=" + both, expect=0, **old)
        (file,) = self.baselines.glob("*/s.json")
        timers = [case["timer"] for case in json.loads(file.read_text())["cases"].values()]
        self.assertEqual(timers, ["events", "cupti"])

    def test_an_older_driver_gets_probes_that_it_can_compile(self):
        old = {"STAND_IN_DRIVER": 12000, "STAND_IN_PTX": self.folder / "probes.ptx"}
        self.assertEqual(self.timing("StandIn.Call", **old), ("cupti", 100))
        self.assertEqual(self.timing("StandIn.Loop", **old), ("events", 200))
        if "TEST_NVCC_12" not in os.environ:
            raise unittest.SkipTest("needs TEST_NVCC_12, to compile the PTX")
        ptxas = Path(os.environ["TEST_NVCC_12"]).resolve().with_name("ptxas")
        for gpu in ["sm_50", "sm_70", "sm_90"]:
            self.execute(ptxas, f"-arch={gpu}", old["STAND_IN_PTX"], expect=0)

    def test_a_refusal_names_its_cause_and_the_file(self):
        for error, cause in [(2, "older than this GPU"), (40, "may not profile"), (45, "WSL")]:
            (line,) = self.measure(CASES, "StandIn.Call", STAND_IN_SUBSCRIBE=error).values()
            self.assertRegex(line["timer_note"], f"{cause}.*libcuda.so.1")


class Choice(Traced):
    """Each CUPTI here is a copy of the stand-in, which refuses to subscribe, and so is named."""

    def place(self, *files):
        for file in files:
            (self.folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(DRIVER, self.folder / file)

    def chosen(self, program=CASES, **environment):
        search = {
            "PACELINE_CUPTI_LIBRARY": "",
            "LD_LIBRARY_PATH": f"{DRIVER.parent}:{self.folder}/packed",
            "STAND_IN_SUBSCRIBE": 39,
        }
        (line,) = self.measure(program, "StandIn.Call", **search | environment).values()
        return line["timer_note"].partition(", from ")[2].removeprefix(f"{self.folder}/")[:-1]

    def test_it_is_the_newest_that_suits_the_driver(self):
        self.place("packed/libcupti.so.12", "packed/libcupti.so.13", "packed/libcupti.so.14")
        self.assertEqual(self.chosen(), "packed/libcupti.so.13")
        self.assertEqual(self.chosen(STAND_IN_DRIVER=12040), "packed/libcupti.so.12")

    def test_a_wheel_comes_before_the_system(self):
        wheel = "site-packages/nvidia/cuda_cupti/lib/libcupti.so.12"
        self.place("packed/libcupti.so.13", wheel)
        self.assertEqual(self.chosen(shutil.copy(CASES, self.folder / "site-packages")), wheel)

    def test_the_one_that_the_process_has_comes_first(self):
        own = "own/libcupti.so.12"  # Relative, since LD_PRELOAD takes no spaces.
        self.place("packed/libcupti.so.13", own)
        self.assertEqual(self.chosen(LD_PRELOAD=own), own)


if __name__ == "__main__":
    main()
