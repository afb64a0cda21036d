"""Baselines through git's merges and reverts."""

import shutil
from itertools import combinations

from support import CANARIES, Scratch, line, main

BASE = {"a": 100, "c": 100, "d": 100}


class Branches(Scratch):
    def setUp(self):
        super().setUp()
        self.record_times(BASE)
        self.commit()

    def record_times(self, times, *options, **more):
        lines = [line(name, time, **more) for name, time in times.items()]
        self.update(*options, *self.script(lines), expect=0)

    def times(self):
        cases = self.stored()["cases"]
        return {name: entry["references"][0]["gpu_us"][0] for name, entry in cases.items()}

    def branch(self, name, work):
        self.git("checkout", "-qf", "-B", name, "main")
        work()
        self.commit(name)

    def conflict(self, ours, theirs):
        self.branch("theirs", theirs)
        self.branch("ours", ours)
        self.assertIn("CONFLICT", self.git("merge", "theirs", expect=1).text)

    def resolve(self):
        self.assertIn("Merged both sides", self.tool("update", expect=0).text)
        self.git("commit", "-q", "--no-edit")
        for parent in ("ours^1", "theirs", "main"):
            self.tool("diff", parent, expect=0)


class Merges(Branches):
    def test_git_or_update_keeps_each_name_with_its_numbers(self):
        changes = [{"b": 100}, {"bb": 100}, {"a": 50}, {"c": 60}, {"d": 70}, {"e": 100}]
        for i, change in enumerate(changes):
            self.branch(f"b{i}", lambda change=change: self.record_times(BASE | change))
        conflicts = []
        for i, j in combinations(range(len(changes)), 2):
            self.git("checkout", "-qf", "--detach", f"b{i}")
            if self.git("merge", "--no-edit", f"b{j}", expect=None).code != 0:
                conflicts.append((i, j))
                self.tool("update", expect=0)
            self.assertEqual(self.times(), BASE | changes[i] | changes[j])
        # Two cases were added in one place, or one after the last, which gains a comma.
        self.assertEqual(conflicts, [(0, 1), (4, 5)])

    def test_a_check_names_the_conflict_and_its_remedy(self):
        self.conflict(*(lambda t=t: self.record_times(BASE | {"a": t}) for t in (50, 90)))
        run = self.check(*self.script([line("a")]), expect=2)
        self.assertRegex(run.text, r"s\.json:\d+: unresolved merge conflict.*`paceline update`")
        before = self.file.read_text()
        self.assertIn("Would merge", self.tool("update", "--dry-run", expect=0).text)
        self.assertEqual(self.file.read_text(), before)

    def test_the_greater_gain_stands_whichever_side_was_checked_out(self):
        for side in (None, "--ours", "--theirs"):
            self.conflict(
                lambda: self.record_times(BASE | {"a": 90, "b": 1}),
                lambda: self.record_times(BASE | {"a": 50, "c": 60, "e": 2}),
            )
            if side:
                self.git("checkout", side, "baselines")
            self.resolve()
            self.assertEqual(self.times(), {"a": 50, "b": 1, "c": 60, "d": 100, "e": 2})

    def test_an_update_that_runs_tests_merges_first(self):
        self.conflict(*(lambda t=t: self.record_times(BASE | {"a": t}) for t in (50, 90)))
        run = self.update(*self.script([line("a", 90), line("c"), line("d")]), expect=1)
        self.assertIn("50.0 us -> 90.0 us", run.text)

    def test_a_rename_and_an_accept_keep_both(self):
        for new, file in (("s.z", "s"), ("t.z", "t")):
            self.conflict(
                lambda new=new: self.tool("rename", "s.a", new, expect=0),
                lambda: self.record_times(BASE | {"a": 200}, "--accept", "checks"),
            )
            self.resolve()
            self.assertNotIn("a", self.times())
            self.assertRegex(self.tool("diff", "main").text, rf"{file}\.z .*\+100.0%.*checks")

    def test_a_case_that_both_added_is_one_case(self):
        self.conflict(*(lambda t=t: self.record_times(BASE | {"b": t}) for t in (101, 100)))
        self.resolve()
        self.assertEqual(self.times(), BASE | {"b": 100})

    def test_two_accepts_keep_both_reasons_and_the_lower_limit(self):
        self.conflict(
            lambda: self.record_times(BASE | {"a": 130}, "--accept", "one"),
            lambda: self.record_times(BASE | {"a": 120}, "--accept", "other"),
        )
        self.resolve()
        self.assertRegex(self.tool("diff", "main").text, r"\+20.0%.*one; other")

    def test_a_prune_stands_and_keeps_the_other_sides_gain(self):
        self.conflict(
            lambda: self.record_times({"c": 100, "d": 100}, "--prune", "--accept", "gone"),
            lambda: self.record_times(BASE | {"a": 50}),
        )
        self.resolve()
        self.assertNotIn("a", self.times())
        self.assertEqual(self.check(*self.script([line("a", 90)])).verdicts["a"], "regressed")

    def test_each_sides_kind_of_card_stays(self):
        self.file.unlink()
        self.record_times(BASE, canaries_us=CANARIES)
        self.commit()

        def on_kind(read_us, time_us):
            more = {"canaries_us": CANARIES | {"read": read_us}}
            return lambda: self.record_times(BASE | {"a": time_us}, "--accept", "a card", **more)

        self.conflict(on_kind(85, 90), on_kind(90, 108))
        self.resolve()
        references = self.stored()["cases"]["a"]["references"]
        self.assertEqual([each["gpu_us"][0] for each in references], [100, 90, 108])

    def test_a_case_that_both_added_on_other_kinds_has_the_lower_limits_on_both(self):
        def adding(time_us, read_us):
            more = {"canaries_us": CANARIES | {"read": read_us}}
            return lambda: self.record_times({"b": time_us}, "--only-new", **more)

        self.conflict(adding(900, 85), adding(100, 90))
        self.resolve()
        references = self.stored()["cases"]["b"]["references"]
        self.assertEqual([max(each["gpu_us"]) for each in references], [100, 100])

    def test_a_file_that_was_staged_with_its_markers_is_merged_as_well(self):
        self.conflict(
            lambda: self.tool("rename", "s.a", "s.z", expect=0),
            lambda: self.record_times(BASE | {"a": 200}, "--accept", "checks"),
        )
        self.git("add", "baselines")
        self.resolve()
        self.assertEqual(self.times(), {"c": 100, "d": 100, "z": 200})

    def test_a_clean_merge_that_gives_two_cases_one_name_is_mended(self):
        def sweep(*values):
            lines = [line(f"g/#{i}", n, sweep={"parameter": str(n)}) for i, n in enumerate(values)]
            return self.script(lines + [line(*each) for each in BASE.items()])

        self.update(*sweep(50, 100, 200), expect=0)
        self.commit()
        self.branch("theirs", lambda: self.update(*sweep(25, 50, 100, 200), expect=0))
        self.branch("ours", lambda: self.update(*sweep(50, 100, 200, 400), expect=0))
        self.git("merge", "--no-edit", "theirs")
        now = sweep(25, 50, 100, 200, 400)
        self.assertIn("After a merge, run `paceline update`", self.check(*now, expect=2).text)
        self.tool("update", expect=0)
        self.assertEqual(set(self.check(*now, expect=0).verdicts.values()), {"pass"})

    def test_markers_are_enough_outside_git(self):
        self.conflict(*(lambda t=t: self.record_times(BASE | {"a": t}) for t in (90, 50)))
        text = self.file.read_text()
        shutil.rmtree(self.folder / ".git")
        self.file.write_text(text.replace("\n", "\r\n"))
        self.tool("update", expect=0)
        self.assertEqual(self.times(), BASE | {"a": 50})

    def test_a_side_that_is_broken_is_named_and_nothing_is_written(self):
        self.conflict(
            lambda: self.record_times(BASE | {"a": 90}),
            lambda: self.file.write_text(self.file.read_text().replace("100", "x", 1)),
        )
        before = self.file.read_text()
        self.assertRegex(self.tool("update", expect=2).text, r"Cannot merge .*s\.json:\d+: ")
        self.assertEqual(self.file.read_text(), before)


class Reverts(Branches):
    def test_a_revert_is_its_own_reason(self):
        for work in (
            lambda: self.tool("rename", "s.a", "s.z", expect=0),
            lambda: self.tool("rename", "s", "t", expect=0),
            lambda: self.record_times(BASE | {"a": 50}),
            lambda: self.record_times(BASE | {"b": 50}),
            lambda: self.record_times(BASE | {"a": 200}, "--accept", "why"),
            lambda: self.record_times({"a": 100}, "--prune", "--accept", "why"),
        ):
            self.branch("work", work)
            self.git("revert", "--no-edit", "HEAD")
            self.assertNotIn("NO STORED", self.tool("diff", "HEAD^", expect=0).text)

    def test_it_covers_no_more_than_it_undid(self):
        self.branch("work", lambda: self.record_times(BASE | {"a": 50}))
        self.git("revert", "--no-edit", "HEAD")
        self.assertRegex(self.tool("diff", "HEAD^", expect=0).text, r"s\.a .*slower.*Revert")
        self.file.write_text(self.file.read_text().replace("100", "105"))
        self.assertIn("3 changes have no stored", self.tool("diff", "HEAD^", expect=1).text)


if __name__ == "__main__":
    main()
