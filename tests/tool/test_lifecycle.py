"""The life of a baseline. docs/baselines.md has the same recipes for users."""

import json
import shutil

from support import CANARIES, Scratch, line, main


class Lifecycle(Scratch):
    def test_noise_leaves_the_file_byte_for_byte(self):
        self.record([line("a", 100)], [line("a", 100.4)])
        before = self.file.read_bytes()
        self.assertIn("1 unchanged", self.record([line("a", 101.7)], [line("a", 99)]).text)
        self.assertEqual(self.file.read_bytes(), before)

    def test_a_slowdown_keeps_failing_until_it_is_accepted(self):
        self.record([line("a $(b) 'c'"), line("a")])
        slow = self.script([line("a $(b) 'c'", 105), line("a", 105)])
        for _ in range(3):
            self.assertIn("--accept", self.update(*slow, expect=1).text)
        self.update("--accept", " ", *slow, expect=2)
        self.follow(self.check("-R", "b", *slow, expect=1), "If this is intended")
        self.assertEqual(self.check(*slow).verdicts, {"a $(b) 'c'": "pass", "a": "regressed"})
        self.assertEqual(self.stored()["cases"]["a $(b) 'c'"]["log"][0]["reason"], "why")

    def test_a_gain_is_reported_until_it_is_locked_in(self):
        self.record([line("a")])
        fast = self.script([line("a", 50)])
        self.assertEqual(self.check(*fast).verdicts, {"a": "faster"})
        self.follow(self.check(*fast), "To lock the gain in")
        self.assertEqual(self.check(*self.script([line("a")])).verdicts, {"a": "regressed"})

    def test_the_printed_command_repeats_the_same_work(self):
        self.record([line("a")])
        self.script([line("a", 120)])
        work = [
            "--env",
            "FROM=3",
            "--working-directory",
            "script",
            "--",
            "sh",
            "-c",
            'cat "$FROM" >> "$PACELINE_OUTPUT"',
        ]
        self.follow(self.check(*work, expect=1), "If this is intended")
        self.check(*work, expect=0)

    def test_the_printed_command_keeps_line_breaks_and_control_characters(self):
        name = "-a\tb\x9b%s\\n'<CTest\n\n"
        self.record([line(name)])
        self.script([line(name, 120)])
        work = ["--", "sh", "-c", 'cd script # Here.\ncat 0 >> "$PACELINE_OUTPUT"\n']
        self.follow(self.check(*work, expect=1), "If this is intended")
        self.check(*work, expect=0)

    def test_a_contributor_needs_no_gpu(self):
        self.record([line("a"), line("kept")])
        self.check(
            "--strict",
            "--results",
            "ci/results",
            *self.script([line("a", 110), line("b"), line("kept")]),
            expect=1,
        )
        shutil.rmtree(self.folder / "script")
        self.tool("update", "--baselines", "baselines", "--from", "ci", "--accept", "why", expect=0)
        times = {
            name: entry["references"][0]["gpu_us"] for name, entry in self.stored()["cases"].items()
        }
        self.assertEqual(times, {"a": [110] * 7, "b": [100] * 7, "kept": [100] * 7})

    def test_results_of_many_machines_merge(self):
        cards = [
            ("H100", 100, CANARIES),
            ("H200", 49, CANARIES),
            ("H200", 54, CANARIES | {"random": 68}),
        ]
        for i, (device, time, canaries) in enumerate(cards):
            self.check(
                "--strict",
                "--results",
                f"fleet/{i}",
                *self.script([line("a", time, device, canaries_us=canaries)]),
                expect=4,
            )
        self.update("--from", "fleet", expect=0)
        for device, time, canaries in cards:
            self.check(
                "--strict", *self.script([line("a", time, device, canaries_us=canaries)]), expect=0
            )
            self.check(
                *self.script([line("a", time * 1.05, device, canaries_us=canaries)]), expect=1
            )
        self.assertIn("s.a on H200", self.tool("report", "fleet", expect=0).text)

    def test_a_renamed_case_keeps_its_baseline_on_every_device(self):
        for device in ("Test GPU", "Other GPU"):
            self.record([line("saxpy", device=device), line("other", device=device)])
        run = self.check("--strict", *self.script([line("saxpy/n=1"), line("other")]), expect=4)
        self.assertEqual(run.verdicts, {"saxpy": "missing", "saxpy/n=1": "new", "other": "pass"})
        self.follow(run, "If it was renamed")
        for device in ("Test GPU", "Other GPU"):
            self.check(
                "--strict",
                *self.script([line("saxpy/n=1", device=device), line("other", device=device)]),
                expect=0,
            )

    def test_rename_takes_a_test_or_a_suite_and_overwrites_nothing(self):
        self.record([line("T.a/x"), line("T.a/y"), line("T.ab")])
        self.commit()
        self.assertIn(
            "has a baseline already", self.tool("rename", "s.T.a/x", "s.T.ab", expect=2).text
        )
        self.tool("rename", "s.typo", "s.other", expect=2)
        self.tool("rename", "s", "../outside", expect=2)
        self.tool("rename", "--suite", "s", "T.a", "T.c", expect=0)
        self.tool("rename", "s", "t", expect=0)
        self.assertEqual([file.name for file in self.file.parent.iterdir()], ["t.json"])
        self.assertEqual(
            list(json.loads(self.file.with_stem("t").read_text())["cases"]),
            ["T.ab", "T.c/x", "T.c/y"],
        )
        self.assertIn(
            "No case moved beyond its tolerance", self.tool("diff", "HEAD", expect=0).text
        )

    def test_rename_takes_a_tests_labels_unless_they_live_on(self):
        self.record([line("T.a"), line("T.a/x")])
        self.tool("rename", "s.T.a", "s.T.b", expect=0)
        self.assertEqual(list(self.stored()["cases"]), ["T.b", "T.b/x"])
        self.follow(self.check(*self.script([line("T.c"), line("T.b/x")])), "If it was renamed")
        self.assertEqual(list(self.stored()["cases"]), ["T.b/x", "T.c"])

    def test_rename_takes_a_file_of_pytest_with_its_tests(self):
        self.record([line("a.py::x"), line("a.py::T::y/label"), line("a.pyx::z"), line("c::d")])
        self.commit()
        self.tool("rename", "s.a.py", "s.perf/b.py", expect=0)
        self.tool("rename", "s.c", "s.e", expect=2)
        self.assertEqual(
            list(self.stored()["cases"]),
            ["a.pyx::z", "c::d", "perf/b.py::T::y/label", "perf/b.py::x"],
        )
        self.assertIn(
            "No case moved beyond its tolerance", self.tool("diff", "HEAD", expect=0).text
        )

    def test_rename_serves_every_device_that_links_to_a_file(self):
        self.record([line("a")])
        (self.baselines / "twin").mkdir()
        (self.baselines / "twin/s.json").symlink_to("../test-gpu/s.json")
        for _ in range(2):
            self.tool("rename", "s", "t", expect=0)
        for device in ("test-gpu", "twin"):
            held = [
                list(json.loads((self.baselines / device / f"{name}.json").read_text())["cases"])
                for name in "st"
            ]
            self.assertEqual(held, [[], ["a"]])

    def test_rename_does_not_take_a_namesake_for_its_own_copy(self):
        self.record([line("a")])
        self.tool("rename", "s.a", "s.b", expect=0)
        self.record([line("a", 200)])
        self.assertIn("has a baseline already", self.tool("rename", "s.a", "s.b", expect=2).text)

    def test_old_results_undo_no_accepted_slowdown(self):
        self.record([line("a")])
        self.check("--results", "old", *self.script([line("a", 80)]))
        self.check("--results", "older", *self.script([line("other")]))
        self.update("--accept", "slower", *self.script([line("a", 200)]), expect=0)
        self.assertIn("an older baseline", self.update("--from", "old", expect=1).text)
        self.update("--from", "old", "--accept", "meant for another case", expect=1)
        self.update("--from", "older", "--prune", "--accept", "gone", expect=1)
        self.assertEqual(self.stored()["cases"]["a"]["references"][0]["gpu_us"][0], 200)

    def test_results_keep_the_suites_tolerance(self):
        self.record([line("a")])
        self.check(
            "--tolerance", "30", "--results", "kept", *self.script([line("a", 120)]), expect=0
        )
        self.assertIn("1 unchanged", self.update("--from", "kept", expect=0).text)

    def test_prune_refresh_and_dry_run(self):
        self.record([line("a", toolkit="12.8"), line("gone")])
        before = self.file.read_bytes()
        now = self.script([line("a", 102, toolkit="13.0")])
        self.assertIn("missing", self.update(*now, expect=0).text)
        for flag in ("--prune", "--refresh"):
            self.update(flag, *now, expect=1)
            self.assertIn(
                "Would write",
                self.update(flag, "--accept", "why", "--dry-run", *now, expect=0).text,
            )
        self.assertEqual(self.file.read_bytes(), before)
        self.update("--prune", "--refresh", "--accept", "CUDA 13", *now, expect=0)
        self.assertEqual(list(self.stored()["cases"]), ["a"])
        self.assertEqual(self.stored()["cases"]["a"]["references"][0]["origin"]["toolkit"], "13.0")

    def test_only_new_leaves_what_has_a_baseline(self):
        self.record([line("a")])
        self.update("--only-new", *self.script([line("a", 50), line("b")]), expect=0)
        self.assertEqual(
            self.check(*self.script([line("a"), line("b")])).verdicts, {"a": "pass", "b": "pass"}
        )

    def test_a_strict_update_fails_without_the_gpu_whatever_else_it_measured(self):
        self.record([line("a")])
        lost = {"case": "a", "unavailable": "no driver"}
        for lines in ([lost], [lost, line("b", device="Other")]):
            for options in ([], ["--only-new"]):
                self.update(*options, *self.script(lines), expect=3, PACELINE_STRICT=1)

    def test_a_variant_never_falls_back(self):
        self.record([line("a")])
        slow = self.script([line("a", 150)])
        self.assertEqual(self.check(*slow, PACELINE_VARIANT="cuda12").verdicts, {"a": "new"})
        self.update(*slow, expect=0, PACELINE_VARIANT="cuda12")
        self.assertTrue((self.baselines / "test-gpu+cuda12/s.json").exists())
        self.check(*slow, expect=1)

    def test_a_disturbed_or_failing_process_is_not_recorded(self):
        self.assertIn(
            "GPU is shared",
            self.update(*self.script([line("a", longest_pause_us=1350)]), expect=3).text,
        )
        self.update("--", "sh", "-c", '"$@"; exit 1', "sh", *self.script([line("a")])[1:], expect=2)
        self.assertFalse(self.file.exists())


class Release(Scratch):
    def setUp(self):
        super().setUp()
        self.record([line("a"), line("b")])
        self.commit()
        self.git("tag", "v1.0")

    def test_small_accepted_slowdowns_add_up(self):
        for step in (1, 2, 3):
            now = self.script([line("a", 100 * 1.04**step), line("b", 50)])
            self.update("--accept", f"reason {step}", *now, expect=0)
        self.check(*now, expect=0)
        run = self.check("--against", "v1.0", *now, expect=1)
        notes = self.tool("diff", "v1.0", expect=0).text
        for step in (1, 2, 3):
            self.assertIn(f"(+4.0%): reason {step}", run.text)
        self.assertIn(
            "| s.a | Test GPU | 100 us | 113 us | +12.5% | slower | reason 1; reason 2; reason 3 |",
            notes,
        )
        self.assertIn("| s.b | Test GPU | 100 us | 50.0 us | -50.0% | faster |", notes)

    def test_the_guard_follows_renames_and_prunes(self):
        self.tool("rename", "s.a", "s.c", expect=0)
        self.update("--prune", "--accept", "obsolete", *self.script([line("c")]), expect=0)
        self.assertEqual(
            self.check("--against", "v1.0", *self.script([line("c", 110)])).verdicts,
            {"c": "regressed"},
        )
        self.assertIn("| removed | obsolete |", self.tool("diff", "v1.0", expect=0).text)

    def test_edits_by_hand_are_caught(self):
        for edit in (
            lambda cases: cases.pop("a"),
            lambda cases: cases["a"]["references"][0].update(gpu_us=[120] * 7),
        ):
            self.git("checkout", "baselines")
            stored = self.stored()
            edit(stored["cases"])
            self.file.write_text(json.dumps(stored))
            self.assertIn("NO STORED REASON", self.tool("diff", "v1.0", expect=1).text)
        shutil.rmtree(self.baselines)
        self.tool("diff", "v1.0", expect=1)

    def test_a_hooks_variables_do_not_reach_git(self):
        slow = self.script([line("a", 150), line("b")])
        self.update("--accept", "why", *slow, expect=0)
        self.git("init", "-q", "other")
        names = self.git("rev-parse", "--local-env-vars").text.split()
        for variables in [
            {"GIT_DIR": self.folder / ".git"},
            {"GIT_DIR": ".git", "GIT_INDEX_FILE": ".git/index", "GIT_ICASE_PATHSPECS": 1},
            *({name: self.folder / "other/.git"} for name in names),
        ]:
            with self.subTest(variables):
                self.check("--against", "v1.0", *slow, expect=1, **variables)
                self.assertIn("+50.0%", self.tool("diff", "v1.0", expect=0, **variables).text)

    def test_a_repository_of_another_user_is_named_as_such_until_it_is_trusted(self):
        foreign = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": 1, "GIT_CONFIG_NOSYSTEM": 1}
        trust = {
            "GIT_CONFIG_COUNT": 1,
            "GIT_CONFIG_KEY_0": "safe.directory",
            "GIT_CONFIG_VALUE_0": self.folder.resolve(),
        }
        if (
            self.git("status", expect=None, **foreign).code == 0
            or self.git("status", expect=None, **foreign, **trust).code != 0
        ):
            self.skipTest("this git is too old")
        self.assertIn("safe.directory", self.tool("diff", "v1.0", expect=2, **foreign).text)
        self.tool("diff", "v1.0", expect=0, **foreign, **trust)

    def test_no_repository_and_no_commit_are_named_as_such(self):
        shutil.rmtree(self.folder / ".git")
        for _ in range(2):
            run = self.tool("diff", "v1.0", expect=2, GIT_CEILING_DIRECTORIES=self.folder.parent)
            self.assertIn("not in a git repository with a commit", run.text)
            self.git("init", "-q")

    def test_links_are_followed_as_they_were_at_the_tag(self):
        (self.baselines / "twin").mkdir()
        (self.baselines / "twin/s.json").symlink_to("../test-gpu/s.json")
        (self.baselines / "alias").symlink_to("twin")
        self.commit()
        self.tool("diff", "HEAD", expect=0)
        (self.baselines / "twin/s.json").unlink()
        (self.baselines / "alias").unlink()
        for device in ("twin", "alias"):
            slow = [line("a", 200, device), line("b", 100, device)]
            self.record(slow)
            self.check("--against", "HEAD", *self.script(slow), expect=1)
        self.assertEqual(self.tool("diff", "HEAD", expect=1).text.count("+100.0%"), 2)

    def test_a_link_out_of_the_repository_is_named(self):
        self.file.with_stem("t").symlink_to("../../../elsewhere.json")
        self.commit()
        self.file.with_stem("t").unlink()
        self.assertIn("leads out of the repository", self.tool("diff", "HEAD", expect=2).text)

    def test_a_baseline_that_git_has_lost_is_not_taken_for_none(self):
        name = self.git("rev-parse", "v1.0:baselines/test-gpu/s.json").text.strip()
        (self.folder / ".git/objects" / name[:2] / name[2:]).unlink()
        self.assertIn("git fsck", self.tool("diff", "v1.0", expect=2).text)

    def test_baselines_may_lie_at_the_top_of_the_repository(self):
        self.git("mv", "baselines/test-gpu", ".")
        self.git("commit", "-qm", "Move")
        self.baselines = self.folder
        self.check("--against", "HEAD", *self.script([line("a", 150), line("b")]), expect=1)

    def test_an_unknown_revision_is_an_error(self):
        self.assertIn("knows no commit", self.tool("diff", "v9", expect=2).text)
        self.check("--against=--output=x", *self.script([line("a")]), expect=2)
        self.assertEqual(self.attempts(), [])


if __name__ == "__main__":
    main()
