"""A reference build settles what the baselines cannot, under `check` and under `ctest`."""

import shutil

from project import Project
from support import CANARIES, STAND_IN, line, main


class Reference(Project):
    def make_build(self, side, *lines, options=""):
        script = self.script(list(lines), folder=side + " script")[2]
        wrap = 'LAUNCHER sh -c [[PACELINE_ATTEMPT=$((PACELINE_ATTEMPT % 7)) "$@"]] sh'
        self.write(f'paceline_add_command(s COMMAND "{STAND_IN}" "{script}" {wrap} {options})')
        self.build = self.folder / side
        self.configure()

    def check_build(self, *options, **more):
        report = self.folder / "out.json"
        return self.tool(
            "check", "--test-dir", "new", "--json", report, *options, report=report, **more
        )

    def starts(self, side):
        log = self.folder / f"{side} script/log"
        count = len(log.read_text().split())
        log.write_text("")
        return count

    def test_it_gates_with_no_baseline(self):
        self.make_build("old", line("slower"), line("level"))
        self.make_build("new", line("slower", 105), line("level", 102), line("added"))
        run = self.check_build("--reference", "old", expect=1)
        self.assertEqual(run.verdicts, {"slower": "regressed", "level": "pass", "added": "new"})
        table = self.tool("report", self.folder / "new/paceline/results").text
        self.assertRegex(table, r"s\.slower +paired gpu 105 us +100 us +\+5\.0% +\+3\.0%")
        self.assertIn("the reference build lacks it", run.cases["added"]["reason"])
        self.assertIn("--accept", run.cases["slower"]["advice"][0])
        refused = self.tool(
            "update", "--baselines", "b", "--from", "new/paceline/results", expect=1
        )
        self.assertIn("slower than the reference build", refused.text)
        run = self.check_build("--reference", "old", "--tolerance", "1")
        self.assertEqual(run.verdicts["level"], "regressed")

        # As a shell starts it, with a path from the shell's folder.
        run = self.execute(
            "sh", "-c", "ctest --test-dir new -L perf --output-on-failure", PACELINE_REFERENCE="old"
        )
        self.assertNotEqual(run.code, 0)
        self.assertIn("against the reference build: gpu 100 us -> 105 us", run.text)

    def test_only_what_needs_it_runs_in_pairs(self):
        self.make_build("old", line("a", 110))
        self.make_build("new", line("a"))
        self.tool("update", "--test-dir", "new", expect=0, PACELINE_REFERENCE="old")
        self.check_build("--reference", "old", expect=0)
        self.assertEqual(self.starts("old"), 0)

        self.make_build("new", line("a", 110))
        self.check_build(expect=1)
        run = self.check_build("--reference", "old", expect=0)
        self.assertEqual(self.starts("old"), 8)
        self.assertIn("the reference build is as slow", run.text)
        results = ["--baselines", "baselines", "--from", "new/paceline/results"]
        self.tool("update", *results, expect=1)

        self.commit()
        self.check_build("--against", "HEAD", expect=1, PACELINE_REFERENCE="old")
        self.check_build("--against", "HEAD", "--reference", "old", expect=2)

    def test_a_slowdown_that_was_accepted_since_is_not_held_against_it(self):
        self.make_build("old", line("a", canaries_us=CANARIES), options="BASELINES then")
        self.tool("update", "--test-dir", "old", expect=0)
        shutil.copytree(self.folder / "then", self.baselines)
        self.make_build("new", line("a", 110, canaries_us=CANARIES))
        self.tool("update", "--test-dir", "new", "--accept", "why", expect=0)
        self.make_build("new", line("a", 110, canaries_us=CANARIES | {"read": 90}))
        run = self.check_build("--reference", "old", "--strict", expect=0)
        self.assertIn("recorded after the reference build", run.text)

    def test_a_reference_from_before_a_gain_does_not_excuse_its_loss(self):
        self.make_build("old", line("a"), options="BASELINES then")
        self.tool("update", "--test-dir", "old", expect=0)
        shutil.copytree(self.folder / "then", self.baselines)
        self.make_build("new", line("a", 50))
        self.tool("update", "--test-dir", "new", expect=0)
        self.make_build("new", line("a"))
        self.check_build("--reference", "old", expect=1)

    def test_a_reference_that_could_fail_nothing_is_refused(self):
        self.make_build("new", line("a"))
        self.assertIn("is the build that", self.check_build("--reference", "new", expect=2).text)
        self.assertIn("absent", self.check_build(expect=2, PACELINE_REFERENCE="absent").text)
        self.write(
            f'paceline_add_command(s COMMAND "{STAND_IN}" "{self.folder}/new script" WORKING_DIRECTORY /)'
        )
        for side in ("old", "new"):
            self.build = self.folder / side
            self.configure()
        self.assertIn("the same command", self.check_build("--reference", "old", expect=2).text)


if __name__ == "__main__":
    main()
