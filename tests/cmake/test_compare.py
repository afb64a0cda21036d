"""Two builds: `paceline compare`, and `git bisect` on top of it."""

import os
import re

from project import SUITE, Project
from support import SOURCE, STAND_IN, line, main


class TwoBuilds(Project):
    def test_processes_alternate_and_give_a_ratio_with_its_interval(self):
        for side, times in [("a", [100, 50]), ("b", [101, 50.5])]:
            script = self.script(
                *([line("slower", time), line("same"), line("only " + side)] for time in times),
                folder=side + " script",
            )[2]
            note = f'LAUNCHER sh -c [[echo {side} >> ../order && PACELINE_ATTEMPT=$((PACELINE_ATTEMPT % 2)) "$@"]] sh'
            self.write(f'paceline_add_command(s COMMAND "{STAND_IN}" "{script}" {note})')
            self.build = self.folder / side
            self.configure()
        run = self.tool(
            "compare", "a", "b", "--json", "out.json", report=self.folder / "out.json", expect=1
        )
        self.assertEqual(
            run.verdicts,
            {"slower": "regressed", "same": "pass", "only a": "missing", "only b": "new"},
        )
        self.assertRegex(run.text, r"s\.slower .* 1\.0100 +1\.0100 to 1\.0100 +8 +regressed")
        self.assertEqual("".join((self.folder / "order").read_text().split()), "abba" * 4)
        self.tool("compare", "a", "b", "-R", "slower", "--tolerance", "2", expect=0)
        self.tool("compare", "a", "absent", expect=2)
        self.assertFalse(self.baselines.exists())

    def test_the_manuals_bisect_line_finds_the_slow_commit(self):
        self.write(SUITE)
        self.git("init", "-q", "-b", "main")
        for number, cost in enumerate([100, 100, 100, 100, "does not compile", 100, 120, 120, 120]):
            self.set_cost(cost)
            self.git("add", "CMakeLists.txt", "perf.cpp", "work.cpp")
            self.git("commit", "-q", "--allow-empty", "-m", f"commit {number}")
            if number == 0:
                for name in ("build-good", "build"):
                    self.build = self.folder / name
                    self.configure()
                    self.make()
        command = re.search(
            r"^git bisect run .*", (SOURCE / "docs/when-a-test-fails.md").read_text(), re.MULTILINE
        )[0]
        self.git("bisect", "start", "main", "main~8")
        path = f"{self.prefix}/bin:{os.environ['PATH']}"
        self.execute("sh", "-c", command.replace("Spmm.Batch8", "Work.Small"), expect=0, PATH=path)
        self.assertEqual(self.git("log", "-1", "--format=%s", "refs/bisect/bad").text, "commit 6\n")
        self.assertIn("# skip:", self.git("bisect", "log").text)


if __name__ == "__main__":
    main()
