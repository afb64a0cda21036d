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
            (line("a", timer="events"), "incomparable", 4, 4),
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
        self.assertRegex(self.tool("chekc", expect=2).text, "chekc is no verb.* check, update")
        for arguments in (["a\x1b[2J"], ["check", "a\x1b[2J"]):
            self.assertNotIn("\x1b", self.tool(*arguments, expect=2).text)
        self.assertIn("no Paceline suite", self.tool("check", "--test-dir", ".", expect=2).text)

    def test_a_case_that_r_left_out_is_not_missing(self):
        self.assertEqual(
            self.check("-R", r"^s\.b$", *self.script([line("b")])).verdicts, {"b": "new"}
        )

    def test_a_pattern_keeps_the_whole_grammar(self):
        work = self.script([line("a"), line("abab"), line("b" * 5000 + "c")])
        many = "|".join(rf"^s\.absent{i}$" for i in range(3000))
        for pattern, names in [
            (r"(ab)\1", ["abab"]),
            (r"\.a(?!b)", ["a"]),
            (r"^s\.(?=ab)[[:alpha:]]+\b", ["abab"]),
            (r"^s\.(b)*c$", ["b" * 5000 + "c"]),
            (many + r"|\.a$", None),
        ]:
            with self.subTest(pattern[:30]):
                run = self.check("-R", pattern, *(work if names else self.script([line("a")])))
                self.assertEqual(list(run.verdicts), names or ["a"])

    def test_a_pattern_that_would_hang_or_crash_is_refused(self):
        work = self.script([line("Spmm.Batch8/float/rows=1024/cols=2048"), line("b" * 2_000_000)])
        for pattern, cause in [
            ("(.*)*Z", "too much work"),
            ("(?:|){40}Z", "too much work"),
            ("(){3000}(?:(?=.).*)*Z", "too much work"),
            ("(?:(?:|){9000}.)*Z", "too much work"),
            (r"^s\.b*Z", "too much work"),
            ("(?=" * 20_000 + "a" + ")" * 20_000, "too much work"),
            ("a" * 120_000, "too large"),
            ("(" * 120_000, "too large"),
            ("(a{1000}){1000}", "too large"),
            ("(" * 90_000, "not a regular expression"),
        ]:
            with self.subTest(pattern[:30]):
                self.assertIn(cause, self.check("-R", pattern, *work, expect=2).text)

    def test_a_command_that_writes_without_end_is_ended(self):
        for script, cause in [
            ("yes", "printed more than the limit of 1024 MB"),
            ('yes > "$PACELINE_OUTPUT"', "wrote more than the limit of 256 MB"),
            ('yes "$(seq -s . 999)" > "$PACELINE_PROGRESS"', "wrote more than the limit of 256 MB"),
        ]:
            self.assertIn(cause, self.check("--", "sh", "-c", script, expect=2).text)

    def test_only_the_end_of_a_long_log_is_kept(self):
        (self.folder / "file").write_text("text")
        if self.execute("fallocate", "--punch-hole", "--length=1", "file").code != 0:
            self.skipTest("this file system has no holes")
        script = """
            head -c 20000000 /dev/zero; printf '\\nlast words'
            until [ "$(($(stat -Lc "%b * %B" /proc/$$/fd/1)))" -lt 10000000 ]; do :; done
            "$@"; exit 3"""
        work = ["--timeout", "100", "--", "sh", "-c", script, "sh", *self.script([line("a")])[1:]]
        run = self.check(*work, expect=2)
        self.assertEqual(run.verdicts["a"], "pass")
        self.assertRegex(run.text, "(?s)exited with code 3.*last words")

    def test_each_file_is_a_process_and_most_must_agree(self):
        for times, verdict in [
            ([110], "regressed"),
            ([110, 100, 100], "pass"),
            ([110, 110, 100], "regressed"),
        ]:
            files = [self.folder / f"{i}.jsonl" for i in range(len(times))]
            for i, time in enumerate(times):
                files[i].write_text(json.dumps(line("a", time)))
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
