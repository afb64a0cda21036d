"""A case of a sweep is known by its value."""

import json
import random
from itertools import product

from support import Scratch, line, main


def sweep(*values, test="Norm.Forward", times=None):
    """Each value takes as many microseconds, unless `times` has others for it."""
    return [
        line(f"{test}/{i}", (times or {}).get(value, value), sweep={"parameter": str(value)})
        for i, value in enumerate(values)
    ]


def renames(run):
    advice = (each for case in run.cases.values() for each in case.get("advice", []))
    return [each.split(": ", 1)[1] for each in advice if " rename --" in each]


class Sweeps(Scratch):
    def test_another_value_is_incomparable_and_needs_a_reason(self):
        self.record(sweep(100))
        self.commit()
        for value in (10, 1000):
            run = self.check("--strict", *self.script(sweep(value)), expect=4)
            self.assertIn(f"value 100 -> {value}", run.text)
            self.assertEqual(renames(run), [])
            self.update(*self.script(sweep(value)), expect=1)
        self.update("--accept", "larger", *self.script(sweep(1000)), expect=0)
        self.check("--strict", *self.script(sweep(1000)), expect=0)
        self.assertRegex(self.tool("diff", "HEAD", expect=0).text, r"Forward/0 \\?\(1000.*larger")

    def test_the_printed_renames_follow_any_move_in_any_order_and_lose_nothing(self):
        for seed in range(12):
            chance = random.Random(seed)
            before, now = (chance.sample(range(100, 700, 100), chance.randint(2, 5)) for _ in "ab")
            self.file.unlink(missing_ok=True)
            other = sweep(*before, test="Norm.Backward")
            self.record(sweep(*before) + other)
            self.commit()
            commands = renames(self.check(*self.script(sweep(*now) + other)))
            for command in chance.sample(commands * 2, 2 * len(commands)):
                self.execute("sh", "-c", command, expect=0)
            verdicts = self.check(*self.script(sweep(*now) + other)).verdicts
            for i, value in enumerate(now):
                self.assertEqual(verdicts[f"Norm.Forward/{i}"] == "pass", value in before, seed)
            self.assertEqual(len(self.stored()["cases"]), 2 * len(before))
            self.assertIn("No case left its band", self.tool("diff", "HEAD", expect=0).text)

    def test_a_value_that_moved_to_a_new_name_is_not_recorded_afresh(self):
        self.record(sweep(100))
        slower = sweep(50, 100, times={100: 300})
        for more in ([], ["--only-new"]):
            run = self.update(*more, *self.script(slower), expect=1)
            self.assertIn("its value has a baseline as Norm.Forward/0", run.text)
        self.follow(self.check("--strict", *self.script(slower)), "only moved")
        self.assertEqual(self.check(*self.script(slower)).verdicts["Norm.Forward/1"], "regressed")

    def test_a_move_is_seen_in_each_frameworks_names_and_never_between_labels(self):
        for pattern, part in [
            ("All/T.F/Case{}/{}", "parameter"),
            ("a1.py::test_f[x{}]/{}", "parameter"),
            ("Typed/{}.F/{}", "type"),
            ("a1.py::test_f[x{}]/bits [{}]", "parameter"),
            ("All/Typed/{}.F/a - {}", "type"),
            ("listed - Types - {}/{}", "type"),
            ("read/write - Types - {}/0.{}", "type"),
            ("cub::Sort - Types - {}/bits [0] - {}", "type"),
            ("sort/stable/#{}/{}.5", "parameter"),
            ("sort/0.5/{1}/#{0}", "parameter"),
            ("gemm/fp{1}/#{0}", "parameter"),
            ("sort - Types - {1}/#{0}", "parameter"),
            ("blas.gemm/fp{1}/#{0}", "parameter"),
            ("blas.gemm/{1}/#{0}", "parameter"),
            ("gemm/{1}/#{0}", "type"),
            ("All/T.F/{}/#1/{}", "parameter"),
        ]:
            self.file.unlink(missing_ok=True)
            old, moved, other = (pattern.format(*each) for each in [(0, 256), (1, 256), (1, 512)])
            self.record([line(old, sweep={part: "a"})])
            now = [line(old, sweep={part: "b"})]
            now += [line(name, sweep={part: "a"}) for name in (moved, other)]
            run = self.check(*self.script(now))
            told = [name for name, case in run.cases.items() if "only moved" in str(case)]
            self.assertEqual(told, [moved])

    def test_a_size_in_a_name_is_no_place(self):
        for pattern in ("gemm/{}", "gemm/{}/half", "gemm/half/{}"):
            self.record([line(pattern.format(256), sweep={"parameter": "half"})])
            now = self.script([line(pattern.format(512), sweep={"parameter": "half"})])
            self.assertNotIn("only moved", self.check(*now).text)

    def record_afresh(self, now, test="Norm.Forward"):
        """Replaces the first value, so that a plain update does not see where it went."""
        self.update("--case", f"s.{test}/0", "--accept", "smaller", *now, expect=0)
        self.update(*now, expect=0)

    def test_diff_sees_a_moved_value_that_was_recorded_worse(self):
        def hundred(name, gpu=100, peak=1e7, **more):
            return line(name, gpu, sweep={"parameter": "100"}, gauges={"peak_bytes": peak}, **more)

        self.record([hundred("Norm.Forward/0")])
        self.commit()
        changes = [({"gpu": 101}, 0), ({"peak": 1e8}, 1), ({"bytes": 400}, 1), ({"gpu": 300}, 1)]
        for test, (change, code) in product(["Norm.Renamed", "Norm.Forward"], changes):
            if test != "Norm.Forward":
                self.tool("rename", "s.Norm.Forward", "s." + test, expect=0)
            now = self.script(sweep(50, test=test) + [hundred(test + "/1", **change)])
            self.assertIn("rename that one first", self.check(*now).text)
            self.record_afresh(now, test)
            self.tool("diff", "HEAD", expect=code)
            verdict = self.check("--against", "HEAD", *now).verdicts[test + "/1"]
            self.assertEqual(verdict == "pass", code == 0, change)
            self.git("checkout", "baselines")
        self.update("--accept", "all anew", *now, expect=0)
        self.assertRegex(self.tool("diff", "HEAD", expect=0).text, r"\(100.*\+200.*all anew")

    def test_the_reason_for_a_pruned_value_covers_no_other_in_its_place(self):
        self.record(sweep(100, 200))
        self.commit()
        self.update("--prune", "--accept", "fewer", *self.script(sweep(100)), expect=0)
        self.record_afresh(self.script(sweep(50, 100, times={100: 150})))
        self.assertRegex(self.tool("diff", "HEAD", expect=1).text, r"\(200.*removed.*fewer")

    def test_the_noise_of_a_value_recorded_afresh_fails_no_diff_after_a_rename(self):
        self.record(sweep(100))
        self.commit()
        self.record_afresh(self.script(sweep(50, 100, times={100: 101})))
        now = self.script(sweep(25, 50, 100, times={100: 101}))
        for command in renames(self.check(*now)):
            self.execute("sh", "-c", command, expect=0)
        self.update(*now, expect=0)
        self.tool("diff", "HEAD", expect=0)

    def test_the_reason_for_a_new_value_covers_the_one_that_it_replaced(self):
        self.record(sweep(100, 200))
        self.commit()
        now = self.script(sweep(50, 100, times={100: 120}))
        self.update("--accept", "smaller", *now, expect=0)
        self.assertRegex(self.tool("diff", "HEAD", expect=0).text, r"\(200.*removed.*smaller")
        self.assertNotIn("missing", self.check("--against", "HEAD", *now).verdicts.values())

    def test_diff_accepts_any_history_of_values_in_which_the_advice_was_followed(self):
        chance = random.Random(1)
        histories = [
            [chance.sample(range(100, 500, 100), chance.randint(1, 4)) for _ in "abcd"]
            for _ in range(5)
        ]
        # In these, two values come to have the same former names.
        histories.append([[400, 500], [500], [100, 500, 300], [400, 100]])
        histories.append([[400], [200, 400, 100, 300], [400, 200, 300], [200, 100, 300, 500]])
        histories.append([[200, 300, 500], [500, 300, 100, 200], [400, 200], [100, 300]])
        for history in histories:
            self.file.unlink(missing_ok=True)
            for values in history:
                now = self.script(sweep(*values))
                for command in renames(self.check(*now)):
                    self.execute("sh", "-c", command, expect=0)
                self.update("--accept", "other values", *now, expect=0)
                self.update("--prune", "--accept", "fewer", *now, expect=0)
                (self.baselines / "step").write_text(str(chance.random()))  # No commit is empty.
                self.commit()
            slower = self.script(sweep(*values, times={each: 2 * each for each in values}))
            for back in (1, 2, 3):
                self.tool("diff", f"HEAD~{back}", expect=0)
                verdicts = self.check("--against", f"HEAD~{back}", *slower).verdicts
                for i, value in enumerate(values):
                    if all(value in each for each in history[-1 - back :]):
                        self.assertEqual(verdicts[f"Norm.Forward/{i}"], "regressed", history)

    def test_diff_follows_values_through_several_insertions(self):
        self.record(sweep(100))
        for values in ((50, 100), (25, 50, 100)):
            self.commit()
            for command in renames(self.check(*self.script(sweep(*values)))):
                self.execute("sh", "-c", command, expect=0)
            self.record(sweep(*values))
        slower = sweep(25, 50, 100, times={100: 300})
        for commit in ("HEAD", "HEAD~"):
            self.tool("diff", commit, expect=0)
            self.check("--against", commit, *self.script(slower), expect=1)

    def test_a_name_that_was_used_again_misleads_no_diff(self):
        self.record([line("m", 100)])
        self.commit()
        self.tool("rename", "s.m", "s.z", expect=0)
        self.record([line("m", 300), line("z", 100)])
        self.tool("rename", "s.m", "s.b", expect=0)
        self.tool("diff", "HEAD", expect=0)
        self.update("--prune", "--accept", "gone", *self.script([line("z", 100)]), expect=0)
        self.tool("rename", "s.z", "s.b", expect=0)
        self.assertNotIn("gone", self.tool("diff", "HEAD", expect=0).text)

    def test_namesakes_are_told_apart_by_their_generation_or_their_times(self):
        self.record([line("m", 100)])
        self.commit()
        for first_heir in ("s.z", "t.z"):
            self.tool("rename", "s.m", first_heir, expect=0)
            self.record([line("m", 300), line("z", 80)])
            self.tool("rename", "s.m", "s.b", expect=0)
            self.assertRegex(self.tool("diff", "HEAD", expect=0).text, r"s\.b .*added")
            self.git("checkout", "baselines")

    def test_a_case_that_was_pruned_and_recorded_afresh_keeps_its_past_through_a_rename(self):
        self.record([line("m", 100), line("other")])
        self.commit()
        for suite in "st":
            self.update("--prune", "--accept", "gone", *self.script([line("other")]), expect=0)
            self.record([line("m", 300), line("other")])
            self.tool("rename", "s.m", "s.z", expect=0)
            if suite == "t":
                self.tool("rename", "s", "t", expect=0)
            self.assertRegex(self.tool("diff", "HEAD", expect=0).text, rf"{suite}\.z .*\+200.*gone")
            if suite == "s":
                run = self.check("--against", "HEAD", *self.script([line("z", 300), line("other")]))
                self.assertEqual(run.verdicts, {"z": "regressed", "other": "pass"})
            self.git("checkout", "baselines")

    def test_a_value_that_was_pruned_and_came_back_anywhere_keeps_its_past(self):
        self.record(sweep(100, 200, 300))
        self.commit()
        for seed, test in product(range(5), ("Norm.Forward", "Norm.Wide")):
            values = random.Random(seed).sample([100, 150, 200, 300], 4)
            fewer, now = sweep(100, 300), sweep(*values, times={200: 600})
            for lines, options in ((fewer, ["--prune", "--accept", "fewer"]), (now, [])):
                for command in renames(self.check(*self.script(lines))):
                    self.execute("sh", "-c", command, expect=0)
                self.update(*options, *self.script(lines), expect=0)
            if test != "Norm.Forward":
                self.tool("rename", "s.Norm.Forward", f"s.{test}", expect=0)
            self.assertRegex(self.tool("diff", "HEAD", expect=0).text, r"\(200.*\+200.*fewer")
            now = self.script(sweep(*values, test=test, times={200: 600}))
            verdicts = self.check("--against", "HEAD", *now).verdicts
            right = [{150: "new", 200: "regressed"}.get(value, "pass") for value in values]
            self.assertEqual(verdicts, {f"{test}/{i}": each for i, each in enumerate(right)})
            self.git("checkout", "baselines")

    def test_diff_shows_the_reasons_for_a_prune_and_for_what_came_after(self):
        self.record([line("m", 100), line("other")])
        self.commit()
        self.update("--prune", "--accept", "gone", *self.script([line("other")]), expect=0)
        self.record([line("m", 100), line("other")])
        self.update("--accept", "checks", *self.script([line("m", 300), line("other")]), expect=0)
        self.assertRegex(self.tool("diff", "HEAD", expect=0).text, r"s\.m .*\+200.*gone.*checks")

    def test_a_file_that_was_recorded_afresh_keeps_its_past_through_a_rename(self):
        self.record([line("m"), line("a")])
        self.update("--prune", "--accept", "gone", *self.script([line("a")]), expect=0)
        self.tool("rename", "s.a", "s.b", expect=0)
        self.record([line("m", 100), line("b", 100)])
        self.commit()
        for time, code in ((100, 0), (300, 1)):
            self.file.unlink()
            self.record([line("m", time), line("b", time)])
            self.tool("rename", "s.m", "s.y", expect=0)
            self.tool("rename", "s.b", "s.z", expect=0)
            self.assertNotIn("removed", self.tool("diff", "HEAD", expect=code).text)
            now = self.script([line("y", time), line("z", time)])
            verdicts = self.check("--against", "HEAD", *now).verdicts
            self.assertEqual(set(verdicts.values()), {"regressed" if code else "pass"})

    def test_cases_that_were_recorded_afresh_keep_their_pasts_when_they_trade_names(self):
        self.record([line("m"), line("x")])
        self.update("--prune", "--accept", "gone", *self.script([line("x")]), expect=0)
        self.record([line("m", 100), line("x")])
        self.commit()
        self.file.unlink()
        self.record([line("m", 300), line("x")])
        for old, new in ("mt", "xm", "tx"):
            self.tool("rename", f"s.{old}", f"s.{new}", expect=0)
        run = self.check("--against", "HEAD", *self.script([line("x", 300), line("m")]))
        self.assertEqual(run.verdicts, {"x": "regressed", "m": "pass"})

    def test_a_new_case_takes_no_baseline_that_another_still_uses(self):
        self.record(sweep(100, test="Gemm.Fp32"))
        for now in (sweep(100, test="Gemm.Fp16"), sweep(100, 100, test="Gemm.Fp32")):
            self.assertNotIn("only moved", self.check(*self.script(now)).text)
            self.record(now)

    def test_a_value_that_moved_is_not_pruned_and_diff_follows_what_is(self):
        self.record(sweep(100, 200, 300))
        self.commit()
        prune = ["--prune", "--accept", "fewer", *self.script(sweep(300))]
        self.assertIn("is now that of Norm.Forward/0", self.update(*prune, expect=1).text)
        run = self.check(*self.script(sweep(300)))
        self.assertIn("Rename it first", run.cases["Norm.Forward/2"]["advice"][0])
        self.follow(run, "only moved")
        self.update(*prune, expect=0)
        text = self.tool("diff", "HEAD", expect=0).text
        for value in (100, 200):
            self.assertRegex(text, rf"\({value}.*removed.*fewer")
        self.check("--strict", "--against", "HEAD", *self.script(sweep(300)), expect=0)

    def test_a_case_does_not_vanish_under_one_that_took_its_name(self):
        self.record([line("a", 200), line("b", 100)])
        self.commit()
        stored = self.stored()
        del stored["cases"]["b"]
        self.file.write_text(json.dumps(stored))
        self.tool("rename", "s.a", "s.b", expect=0)
        self.assertRegex(self.tool("diff", "HEAD", expect=1).text, "replaced.*removed")
        self.check("--strict", "--against", "HEAD", *self.script([line("b", 200)]), expect=4)

        self.git("checkout", "baselines")
        self.update("--prune", "--accept", "gone", *self.script([line("a", 200)]), expect=0)
        self.tool("rename", "s.a", "s.b", expect=0)
        self.assertRegex(self.tool("diff", "HEAD", expect=0).text, "replaced.*removed.*gone")
        self.check("--strict", "--against", "HEAD", *self.script([line("b", 200)]), expect=0)

    def test_a_rename_of_a_value_that_no_case_has_is_refused(self):
        self.record(sweep(100, 200))
        stored = self.stored()
        run = self.tool(
            "rename", "--value", "300", "s.Norm.Forward/0", "s.Norm.Forward/1", expect=2
        )
        self.assertIn("with the value 300", run.text)
        self.tool("rename", "--value", "100", "s", "t", expect=2)
        self.assertEqual(self.stored(), stored)

    def test_a_value_that_prints_otherwise_in_each_process_is_left_out(self):
        processes = [[line("a", sweep={"parameter": f"/tmp/{i}", "type": "int"})] for i in range(7)]
        self.record(*processes)
        self.assertEqual(self.stored()["cases"]["a"]["sweep"], {"type": "int"})
        self.check("--strict", *self.script(*processes[1:]), expect=0)
        stored = self.stored()
        self.record(*processes[1:])
        self.assertEqual(self.stored(), stored)

    def test_a_plain_update_adds_the_value_to_an_older_baseline_and_nothing_else(self):
        self.record([line("Norm.Forward/0", 99)])
        before = self.stored()["cases"]["Norm.Forward/0"]
        self.check("--strict", *self.script(sweep(100)), expect=0)
        run = self.update(*self.script(sweep(100)), expect=0)
        self.assertRegex(run.text, "recounted +sweep value added")
        self.assertEqual(
            self.stored()["cases"]["Norm.Forward/0"], before | {"sweep": {"parameter": "100"}}
        )

    def test_every_report_shows_the_value_as_text(self):
        value = {"parameter": "<b>=1", "type": "float"}
        self.assertIn(
            "s.a (float, <b>=1)", self.record([line("a", sweep=value), line("b", sweep=value)]).text
        )
        run = self.check(
            "--results", "results", *self.script([line("a", 200, sweep=value)]), expect=1
        )
        self.assertEqual([each["sweep"] for each in run.cases.values()], [value, value])
        table = self.tool("report", "results", "--out", "out").text
        self.assertIn("s.b (float, <b>=1)", table)
        for name in ("report.html", "report.md", "junit.xml"):
            text = (self.folder / "out" / name).read_text()
            self.assertRegex(text, r"s\\?\.a \\?\(float, ")
            self.assertNotIn("float, <b>", text.split("```")[0])
        self.assertIn(",<b>=1,float\n", (self.folder / "out/results.csv").read_text())


if __name__ == "__main__":
    main()
