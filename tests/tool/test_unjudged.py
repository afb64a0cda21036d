"""What was not judged says so."""

import json
import shutil

from support import Scratch, line, main

ON_HOST = line("h", None, "Test CPU", timer="host", wall_us=[50])


class Unjudged(Scratch):
    def test_a_command_that_stops_measuring_on_one_of_its_devices(self):
        self.record([line("a"), ON_HOST])
        for left, vanished in [(ON_HOST, "a"), (line("a"), "h")]:
            run = self.check("--strict", *self.script([left]), expect=3)
            self.assertEqual(run.verdicts, {left["case"]: "pass", vanished: "unavailable"})

    def test_the_same_after_a_prune_and_in_results(self):
        self.record([line("a"), line("kept"), ON_HOST])
        self.update("--prune", "--accept", "gone", *self.script([line("kept"), ON_HOST]), expect=0)
        self.record([line("a"), line("kept"), ON_HOST])
        self.assertEqual(self.check(*self.script([ON_HOST])).verdicts["a"], "unavailable")
        self.check("--test", "h", "--results", "shard", *self.script([ON_HOST]), expect=0)
        self.assertEqual(
            self.check("--strict", "--from", "shard", expect=3).verdicts["a"], "unavailable"
        )

    def test_a_lost_shard_is_named_and_never_pruned(self):
        self.record([line("T.a"), line("T.b")])
        self.tool("update", "--baselines", "baselines", "--suite", "t", *self.script([line("c")]))
        self.check("--test", "T.a", "--results", "shard", *self.script([line("T.a")]), expect=0)
        everything = ["--strict", "--baselines", "baselines", "--from", "shard"]
        run = self.tool("check", *everything, "--results", "again", expect=4)
        self.assertRegex(run.text, r"(?s)MISSING  s\.T\.b.*MISSING  t\.c")
        self.tool("check", *everything, "-R", "T.a", expect=0)
        before = self.file.read_bytes()
        for source in ("shard", "again"):
            self.update("--prune", "--accept", "tidy", "--from", source, expect=0)
        self.assertEqual(self.file.read_bytes(), before)

    def test_a_file_that_is_not_read_is_named(self):
        self.record([line("a")])
        (self.folder / "files").mkdir()
        (self.folder / "files/1.JSON").write_text(json.dumps(line("a")))
        (self.folder / "files/2.txt").write_text(json.dumps(line("a", 900)))
        (self.folder / "files/log.txt").write_text("All done.")
        self.assertIn("2.txt: looks like results", self.check("--from", "files", expect=0).text)
        self.check("--strict", "--from", "files", expect=2)
        (self.folder / "files/2.txt").unlink()
        self.check("--strict", "--from", "files", expect=0)

    def test_results_are_read_beside_an_empty_entry_and_another_suites_broken_file(self):
        self.record([line("a")])
        self.check("--strict", "--results", "results", *self.script([line("a", 50)]), expect=0)
        (self.folder / "results/empty.json").write_text('{"format": 1, "cases": []}')
        self.file.with_stem("t").write_text("<<<<<<< HEAD")
        for folder, change in [("baselines", "1 faster"), ("fresh", "1 added")]:
            self.assertIn(
                change,
                self.tool("update", "--baselines", folder, "--from", "results", expect=0).text,
            )

    def test_no_old_result_outlives_a_run(self):
        self.record([line("a")])
        self.check("--test", "a", "--results", "results", *self.script([line("a")]), expect=0)
        self.tool("report", "results", "--out", "out", expect=0)
        (self.folder / "results/notes.json").write_text("{}")
        self.check(
            "--results", "results", "--against", "absent", *self.script([line("a")]), expect=2
        )
        (self.folder / "results/notes.json").unlink()
        self.assertNotIn(
            '"pass"', "".join(file.read_text() for file in (self.folder / "results").iterdir())
        )
        self.tool("report", "absent", "--out", "out", expect=2)
        self.assertEqual(list((self.folder / "out").iterdir()), [])
        verdicts = self.folder / "old.json"
        verdicts.write_text('{"exit_code": 0}')
        self.tool("compare", "absent", "absent", "--json", verdicts, expect=2)
        self.assertEqual(json.loads(verdicts.read_text())["exit_code"], 2)

    def test_diff_and_against_follow_a_folder_that_moved(self):
        self.record([line("a")])
        self.commit()
        shutil.rmtree(self.baselines)
        self.baselines = self.folder / "perf/baselines"
        self.record([line("a", 200)])
        self.assertIn(
            "+100.0%", self.tool("diff", "--baselines", self.baselines, "HEAD", expect=1).text
        )
        self.check("--against", "HEAD", *self.script([line("a", 200)]), expect=1)

    def test_diff_follows_a_linked_device_and_a_folder_that_was_split(self):
        self.record([line("a")])
        self.tool("update", "--baselines", "baselines", "--suite", "t", *self.script([line("b")]))
        self.commit()
        (self.folder / "view").mkdir()
        (self.folder / "view/test-gpu").symlink_to(self.file.parent)
        self.file.write_text(self.file.read_text().replace("100", "300"))
        self.tool("diff", "--baselines", "view", "HEAD", expect=1)
        self.git("checkout", "baselines")
        for name in "st":
            (self.folder / name / "test-gpu").mkdir(parents=True)
            self.file.with_stem(name).rename(self.folder / f"{name}/test-gpu/{name}.json")
        self.tool("diff", "--baselines", "s", "HEAD", expect=0)
        shutil.rmtree(self.folder / "t")
        self.assertIn("removed", self.tool("diff", "--baselines", "s", "HEAD", expect=1).text)

    def test_diff_says_what_git_ignores(self):
        self.record([line("a")])
        self.commit()
        (self.folder / ".gitignore").write_text("other\n")
        self.record([line("a", device="Other")])
        self.assertIn(
            "no commit can hold it: baselines/other/s.json",
            self.tool("diff", "HEAD", expect=0).text,
        )
        self.baselines = self.folder / "other"
        self.record([line("a")])
        self.tool("diff", "--baselines", "other", "HEAD", expect=2)


class Leaks(Scratch):
    def test_a_search_that_a_neighbour_cut_short_is_not_judged(self):
        self.record([line("a", gauges={"leaked_events": 0})])
        before = self.file.read_text()
        rising = line("a", gauges={"leaked_events": 1})
        cut_short, shared = {"leaks_unproven": True}, {"longest_pause_us": 2000}
        now = self.script([rising | cut_short | shared])
        run = self.check("--strict", *now, expect=3)
        self.assertEqual(run.verdicts, {"a": "inconclusive"})
        self.assertRegex(run.text, "not judged: leaked events.*ran out of time.*GPU is shared")
        self.update("--accept", "why", *now, expect=3)
        self.assertEqual(self.file.read_text(), before)
        for alone in (cut_short, shared):
            self.check(*self.script([rising | alone]), expect=1)


if __name__ == "__main__":
    main()
