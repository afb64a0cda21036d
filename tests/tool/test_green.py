"""Green means judged: no default exits 0 for a case that an edit took out of the gate."""

import json
import os
import re
from pathlib import Path

from support import CANARIES, Scratch, kernel_results, line, main, usage


def of_code(name):
    return {"fingerprint": {"code": name, "shape": "s", "arguments": "a"}}


class Defaults(Scratch):
    def setUp(self):
        super().setUp()
        self.record([line("a"), line("b")])

    def test_an_edit_that_leaves_a_case_unjudged_fails_with_the_command_that_settles_it(self):
        before = self.file.read_text()
        for edited, lead in [
            ([line("a", 1000, bytes=4096)], "If this is intended"),
            ([line("a", 1000, flops=1)], "If this is intended"),
            ([line("a", 1000, cache="cold")], "If this is intended"),
            ([line("z")], "If it was renamed"),
            ([], "If it is gone for good"),
        ]:
            self.file.write_text(before)
            now = self.script([*edited, line("b")])
            self.follow(self.check(*now, expect=4, PACELINE_STRICT=0), lead)
            self.check("--strict", *now, expect=0)

    def test_a_case_that_leaves_this_gpu_for_the_host_is_missing(self):
        smi = self.folder / "nvidia-smi"
        smi.write_text("#!/bin/sh\necho '0, GPU-1, Test GPU'\n")
        smi.chmod(0o755)
        cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
        now = self.script([line(n, None, cpu, timer="host", wall_us=[900]) for n in "ab"])
        self.update(*now, expect=0)
        for options in ([], ["--host"]):
            self.check(*options, *now, expect=4, PATH=f"{self.folder}:{os.environ['PATH']}")

    def test_the_results_of_an_edited_case_are_enough_to_accept_it(self):
        edited = self.script([line("a", bytes=1), line("b")])
        self.check("--results", "results", *edited, expect=4)
        self.follow(self.check("--from", "results", expect=4), "If this is intended")

    def test_what_the_machine_or_the_test_itself_left_out_fails_only_a_strict_run(self):
        for other in (
            line("a", None, skipped="no NVLink"),
            line("a", timer="events", timer_note="CUPTI was not found"),
        ):
            now = self.script([other, line("b")])
            self.assertIn("1 of 2 cases was not gated", self.check(*now, expect=0).text)
            self.check("--strict", *now, expect=4)

    def test_ci_is_strict_unless_it_is_told_otherwise(self):
        now = self.script([line("a"), line("b"), line("added")])
        for variables, code in [
            ({"CI": "true"}, 4),
            ({"CI": "1"}, 4),
            ({"CI": "woodpecker"}, 4),
            ({"CI": "false"}, 0),
            ({"CI": "0"}, 0),
            ({"CI": "true", "PACELINE_STRICT": "0"}, 0),
        ]:
            self.check(*now, expect=code, **variables)

    def test_a_guard_is_strict_for_the_cases_of_its_release_alone(self):
        self.commit()
        for edited, code in [
            ([line("a"), line("added")], 0),
            ([line("a", 300, bytes=1)], 4),
            ([line("a", None, skipped="not today")], 4),
            ([line("a", 300, longest_pause_us=2500)], 3),
        ]:
            for in_ci in ("", "true"):
                now = self.script([*edited, line("b")])
                self.check("--against", "HEAD", *now, expect=code, CI=in_ci)


class Doubts(Scratch):
    def test_a_gauge_that_was_not_judged_fails_a_strict_run(self):
        def calls(wall_us, cpu_wait_percent=0, **gauges):
            more = {"wall_us": wall_us * 15, "gauges": gauges, "cpu_wait_percent": cpu_wait_percent}
            return [line("a", **more) | {"gpu_us": [100] * 60}]

        self.record(calls([120] * 4, peak_bytes=1e6))
        for now in (calls([120] * 4), calls([120, 120, 120, 1200], 6, peak_bytes=1e6)):
            self.assertIn("not judged", self.check(*self.script(now), expect=0).text)
            self.check("--strict", *self.script(now), expect=3)
        self.check("--strict", *self.script(calls([120] * 4, 6, peak_bytes=1e6)), expect=0)

    def test_a_faster_card_passes_other_code_only_by_its_own_margin(self):
        self.record([line("a", sm_mhz=1400, **of_code("old"))])
        for code, time_us, expected in [("old", 100, 0), ("new", 100, 3), ("new", 71, 0)]:
            now = self.script([line("a", time_us, sm_mhz=1980, **of_code(code))])
            self.check("--strict", *now, expect=expected)

    def test_a_slower_kind_that_is_recorded_without_a_reason_is_shown(self):
        self.record([line("a", canaries_us=CANARIES, **of_code("old"))])
        self.commit()
        self.record([line("a", 110, canaries_us=CANARIES | {"random": 68}, **of_code("old"))])
        self.assertRegex(self.tool("diff", "HEAD", expect=0).text, r"\+10.0%.*new kind.*the same")


class Laundering(Scratch):
    def test_a_case_that_was_pruned_comes_back_no_slower_without_a_reason(self):
        self.record([line("a"), line("b")])
        self.commit()
        self.update("--prune", "--accept", "flaky", *self.script([line("a")]), expect=0)
        slower = self.script([line("a"), line("b", 900)])
        self.check(*slower, expect=1)
        for options in ([], ["--only-new"]):
            self.assertIn("it was pruned", self.update(*options, *slower, expect=1).text)
        self.record([line("a"), line("b", 102)])
        self.check(*self.script([line("a"), line("b", 104)]), expect=1)
        self.assertIn("No case moved", self.tool("diff", "HEAD", expect=0).text)

    def test_a_value_that_does_not_print_comes_back_to_its_own_baseline(self):
        def sweep(*times):
            return [line(f"g/#{i}", us, sweep={"parameter": "?"}) for i, us in enumerate(times)]

        self.record(sweep(10, 100, 900))
        self.update("--prune", "--accept", "too slow", *self.script(sweep(10)), expect=0)
        self.check(*self.script(sweep(10, 100, 900)), expect=0)
        self.check(*self.script(sweep(10, 900)), expect=1)

    def test_diff_says_that_a_new_case_has_the_name_of_one_that_was_renamed(self):
        self.record([line("a")])
        self.commit()
        self.tool("rename", "s.a", "elsewhere.a", expect=0)
        self.record([line("a", 900)])
        self.assertIn("this name is now elsewhere.a", self.tool("diff", "HEAD", expect=0).text)

    def test_one_process_records_no_time(self):
        (self.folder / "one.json").write_text(json.dumps(line("a")))
        self.assertIn("three processes", self.update("--from", "one.json", expect=3).text)
        self.assertFalse(self.file.exists())

    def test_older_results_bring_back_no_name(self):
        self.record([line("a")])
        self.check("--strict", "--results", "old", *self.script([line("a"), line("draft")]))
        for undone in (
            lambda: self.tool("rename", "s.draft", "s.final", expect=0),
            lambda: self.update("--prune", "--accept", "gone", *self.script([line("a")]), expect=0),
        ):
            self.file.unlink()
            self.record([line("a")])
            self.update("--from", "old", expect=0)
            undone()
            before = self.file.read_text()
            for options in ([], ["--accept", "why"]):
                self.assertIn(
                    "older baseline", self.update(*options, "--from", "old", expect=1).text
                )
            self.assertEqual(self.file.read_text(), before)

    def test_older_results_prune_nothing_that_came_after_them(self):
        self.record([line("a")])
        self.check("--strict", "--results", "old", *self.script([line("a")]))
        self.record([line("a"), line("later")])
        self.update("--prune", "--accept", "tidy", "--from", "old")
        self.assertIn("later", self.stored()["cases"])

    def test_a_pattern_selects_exactly_the_names_that_it_matches(self):
        self.record([line("A.Fast"), line("A.Slow")])
        slower = self.script([line("A.Fast", 200), line("A.Slow", 200)])
        self.update("-R", "^s$", "--accept", "why", *slower, expect=2)
        self.update("-R", "^(?!.*Slow)", "--accept", "why", *slower, expect=0)
        self.assertEqual(self.check(*slower).verdicts, {"A.Fast": "pass", "A.Slow": "regressed"})
        self.update("-R", "^(?!.*Slow)", "--prune", "--accept", "why", *self.script([line("b")]))
        self.assertEqual(list(self.stored()["cases"]), ["A.Slow", "b"])

    def test_diff_takes_no_blank_reason_and_no_changed_one(self):
        self.record([line("a")])
        self.commit()
        self.update("--accept", "WHY", *self.script([line("a", 1000)]), expect=0)
        text = self.file.read_text()
        for blank in ("", " ", r"\t\n", r"\u00a0\u200b"):
            self.file.write_text(text.replace("WHY", blank))
            self.tool("diff", "HEAD", expect=1)
        self.file.write_text(text)
        self.commit()
        self.file.write_text(text.replace("WHY", "another story"))
        self.assertIn("its log is gone or changed", self.tool("diff", "HEAD", expect=1).text)


class Kernels(Scratch):
    KEPT = {"keep(float*)": usage(10)}

    def built(self, kernels):
        (self.folder / "built.json").write_text(
            json.dumps(kernel_results("s", self.KEPT | kernels))
        )
        return ["--from", "built.json"]

    def test_strict_results_must_cover_every_architecture_between_them(self):
        architectures = ["sm_80", "sm_86", "sm_90"]
        for name in architectures:
            text = json.dumps(kernel_results("s", self.KEPT)).replace("sm_90", name)
            (self.folder / f"{name}.json").write_text(text)

        def given(count):
            return [word for name in architectures[:count] for word in ("--from", f"{name}.json")]

        def rows(run):
            return sorted((each["case"], each["verdict"]) for each in run.report["cases"])

        self.update(*given(3), expect=0)
        run = self.check("--strict", *given(2), expect=4)
        self.assertEqual(rows(run), [("sm_80", "pass"), ("sm_86", "pass"), ("sm_90", "missing")])
        self.assertIn("Give those of every build", run.text)
        run = self.check("--strict", *given(3), expect=0)
        self.assertEqual(rows(run), [(name, "pass") for name in architectures])
        self.check("--strict", "--device", "sm_80", *given(1), expect=0)
        self.assertEqual(self.check(*given(2), expect=0).verdicts["sm_90"], "skipped")

    def test_a_spill_needs_a_reason_whatever_became_of_the_name(self):
        spills = {"rows<1>(float*)": usage(40, 1024)}
        self.update(*self.built(spills | {"rows<4>(float*)": usage(10)}), expect=0)
        for name in ("rows<256>(float*)", "rows<4>(float*, int)", "columns(double*)"):
            now = self.built(spills | {name: usage(41, 1024)})
            self.assertEqual(self.check(*now, expect=1).verdicts[name], "regressed")
            self.update(*now, expect=1)

    def test_a_new_kernel_may_spill_as_all_others_of_its_name_do(self):
        spills = {"rows<1>(float*)": usage(40, 1024)}
        self.update(*self.built(spills), expect=0)
        now = self.built(spills | {"rows<2>(float*)": usage(38, 1024)})
        self.assertEqual(self.check(*now, expect=0).verdicts["rows<2>(float*)"], "new")

    def test_a_new_instance_may_have_the_lowest_occupancy_of_its_siblings(self):
        known = {"rows<1>(float*)": usage(20), "rows<8>(float*)": usage(56)}
        self.update(*self.built(known), expect=0)
        for name, registers, verdict in [
            ("rows<4>(float*)", 56, "new"),
            ("rows<4>(float*)", 80, "regressed"),
            ("rows<f()::{lambda()#1}>(float*)", 80, "new"),
            ("columns<4>(float*)", 80, "new"),
        ]:
            run = self.check(*self.built(known | {name: usage(registers)}))
            self.assertEqual(run.verdicts[name], verdict)

    def test_a_renamed_kernel_is_held_to_its_registers(self):
        self.update(*self.built({"bias_kernel4(float*)": usage(27)}), expect=0)
        run = self.check(*self.built({"bias_kernel6(float*, int)": usage(40)}), expect=1)
        self.assertIn("it was bias_kernel4(float*), registers 27 -> 40", run.text)

    def test_a_kernel_goes_only_with_a_reason_and_comes_back_no_heavier(self):
        self.update(*self.built({"optional(int)": usage(32)}), expect=0)
        self.commit()
        self.update(*self.built({}), expect=0)
        self.assertEqual(self.check(*self.built({}), expect=4).verdicts["optional(int)"], "missing")
        self.update("--prune", "--accept", "gone", *self.built({}), expect=0)
        self.check("--strict", *self.built({}), expect=0)
        self.check(*self.built({"optional(int)": usage(128)}), expect=1)

    def test_results_without_the_kernel_check_are_not_whole(self):
        self.update(*self.built({}), expect=0)
        self.tool("update", "--baselines", "baselines", "--suite", "t", *self.script([line("a")]))
        timed = ["--baselines", "baselines", "--suite", "t", "--results", "results"]
        self.tool("check", *timed, *self.script([line("a")]), expect=0)
        check = ["check", "--strict", "--baselines", "baselines", "--from", "results"]
        self.assertIn("MISSING  s.sm_90", self.tool(*check, expect=4).text)
        self.tool(*check, "--no-kernels", expect=0)


if __name__ == "__main__":
    main()
