"""`paceline check` through the protocol."""

import json

from support import Scratch, line, main


class Verdicts(Scratch):
    def setUp(self):
        super().setUp()
        self.record([line("a")])
        self.before = self.file.read_bytes()

    def tearDown(self):
        self.assertEqual(self.file.read_bytes(), self.before)

    def test_each_verdict_has_its_exit_codes(self):
        for written, verdict, code, strict_code in [
            (line("a", 101), "pass", 0, 0),
            (line("a", 50), "faster", 0, 0),
            (line("a", 110), "regressed", 1, 1),
            ({"case": "a", "error": "wrong result"}, "error", 2, 2),
            (line("a", 150, longest_pause_us=1350), "inconclusive", 77, 3),
            ({"case": "a", "unavailable": "no GPU"}, "unavailable", 77, 3),
            (line("a", device="Test GPU MIG 1g.5gb"), "new", 77, 4),
            ({"case": "a", "skipped": "not today"}, "missing", 77, 4),
            (line("a", timer="events"), "incomparable", 77, 4),
            ({"case": "b", "skipped": "not today"}, "skipped", 77, 77),
        ]:
            with self.subTest(verdict):
                run = self.check(*self.script([written]))
                self.assertEqual((run.code, list(run.verdicts.values())), (code, [verdict]))
                self.assertEqual((run.report["verdict"], run.report["exit_code"]), (verdict, code))
                self.assertTrue(run.text.startswith(verdict.upper() + "  s."), run.text)
                self.check("--strict", *self.script([written]), expect=strict_code)
                self.check(*self.script([written]), expect=strict_code, PACELINE_STRICT=1)
                self.check(*self.script([written]), expect=code, PACELINE_STRICT=0)

    def test_processes_are_started_only_as_needed(self):
        for times, attempts in [([100], 1), ([110], 3), ([110, 100, 100, 100, 100, 100, 100], 7)]:
            run = self.check(*self.script(*([line("a", time)] for time in times)))
            self.assertEqual(self.attempts(), list(range(attempts)))
        self.assertEqual((run.code, run.cases["a"]["unstable"]), (0, True))

    def test_a_confirmation_asks_only_for_open_cases(self):
        command = self.script([line("a", 110), line("b")])[1:]
        self.check(
            "--",
            "sh",
            "-c",
            'cat "${PACELINE_CASES:-/dev/null}" >> asked; "$@"',
            "sh",
            *command,
            expect=1,
        )
        self.assertEqual((self.folder / "asked").read_text(), "a\na\n")

    def test_a_failing_command_is_an_error_whatever_it_wrote(self):
        command = self.script([line("a")])[1:]
        run = self.check(
            "--", "sh", "-c", '"$@"; echo last words; exit 3', "sh", *command, expect=2
        )
        self.assertEqual(run.verdicts, {"": "error", "a": "pass"})
        self.assertIn("last words", run.text)

    def test_a_crash_is_an_error_of_the_cases_that_it_left_out(self):
        command = self.script([line("b")])[1:]
        run = self.check("--", "sh", "-c", '"$@"; kill -SEGV $$', "sh", *command, expect=2)
        self.assertEqual((run.verdicts["a"], run.verdicts["b"]), ("error", "new"))

    def test_bad_output_is_an_error(self):
        for lines, cause in [
            ([], "no measurement"),
            ([line("a"), line("a")], "measured twice"),
            ([line("a", float("nan"))], "NaN"),
            ([line("a", -500)], "above zero"),
            (["not JSON"], ":1: not valid JSON"),
            ([line("a", format=2)], "newer"),
            ([line("a", device="..")], "makes no folder name"),
        ]:
            self.assertIn(cause, self.check(*self.script(lines), expect=2).text)
        self.assertIn(
            "in a later process",
            self.check(*self.script([line("a", 110)], [line("b")]), expect=2).text,
        )
        self.assertIn("could not be started", self.check("--", "./absent", expect=2).text)

    def test_wrong_usage_is_an_error(self):
        command = self.script([line("a")])
        for options in [
            [],
            ["--typo", *command],
            ["--tolerance", "-1", *command],
            ["--tolerance", "nan", *command],
            ["-R", "(", *command],
            ["-R", "typo", *command],
            ["--from", "x", *command],
            ["--test-dir", "."],
            ["--from", "absent"],
        ]:
            self.check(*options, expect=2)
        (self.folder / "old.json").write_text('{"verdict": "pass"}')
        self.tool("check", "--json", "old.json", "--tolerance", "x", expect=2)
        self.assertFalse((self.folder / "old.json").exists())
        self.tool(expect=2)
        self.assertIn("no Paceline suite", self.tool("check", "--test-dir", ".", expect=2).text)

    def test_a_case_that_r_left_out_is_not_missing(self):
        self.assertEqual(
            self.check("-R", r"^s\.b$", *self.script([line("b")])).verdicts, {"b": "new"}
        )

    def test_each_file_is_a_process_and_most_must_agree(self):
        for times, verdict in [
            ([110], "regressed"),
            ([110, 100, 100], "pass"),
            ([110, 110, 100], "regressed"),
        ]:
            files = [self.folder / f"{i}.jsonl" for i in range(len(times))]
            for file, time in zip(files, times, strict=True):
                file.write_text(json.dumps(line("a", time)))
            self.assertEqual(self.check("--from", *files).verdicts, {"a": verdict})

    def test_bisect_skips_what_was_not_judged(self):
        for lines, code in [
            ([line("a")], 0),
            ([line("a", 110)], 1),
            ([line("a"), line("b")], 125),
            ([], 125),
        ]:
            self.check("--bisect", *self.script(lines), expect=code)


if __name__ == "__main__":
    main()
