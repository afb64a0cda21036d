"""Each report, read back by a parser of its format."""

import csv
import html
import json
import os
import pty
import re
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from support import CANARIES, Scratch, line, main, paceline

NAMES = [
    "</script><script>document.title='broken'</script>",
    "a|b",
    '"it\'s"',
    "=1+1",
    "/*data*/ µ",
]
KERNEL = {"name": "k<img src=x>", "launches": 1, "time_us": 100, "registers": 32}


def lines(time, registers):
    kernels = [KERNEL | {"time_us": time, "registers": registers}]
    return [
        line(
            name,
            time,
            kernels=kernels,
            warmup_us=[900],
            sm_mhz=1980,
            canaries_us=CANARIES,
            bytes=1e8,
        )
        for name in NAMES
    ] + [line("fine")]


class Reports(Scratch):
    def setUp(self):
        super().setUp()
        self.record(lines(100, 32))
        self.commit("First <b>baseline</b>")
        self.check("--results", "results", *self.script([*lines(110, 64), line("fresh")]), expect=1)
        self.table = self.tool(
            "report", "results", "--out", "out", expect=0, GITHUB_STEP_SUMMARY="step.md"
        ).text
        self.out = self.folder / "out"

    def test_the_table_has_the_worst_first(self):
        rows = self.table.splitlines()
        self.assertRegex(rows[1], r"110 us +100 us +\+10.0% +\+3.0% +909 GB/s +regressed$")
        self.assertRegex(rows[7], r"^s.fine .* pass$")
        self.assertIn("1 of 7 cases was not gated", self.table)

    def test_colour_is_for_terminals_without_no_color(self):
        def on_terminal(**environment):
            ours, theirs = pty.openpty()
            with subprocess.Popen(
                [paceline(), "report", self.folder / "results"],
                stdout=theirs,
                env=self.environment(TERM="xterm", **environment),
            ):
                os.close(theirs)  # So a read fails, and does not hang, once the tool has ended.
                text = b""
                while b"not gated" not in text:
                    text += os.read(ours, 4096)
            os.close(ours)
            return text

        self.assertIn(b"\x1b[31m", on_terminal())
        self.assertNotIn(b"\x1b", on_terminal(NO_COLOR=1))
        self.assertNotIn("\x1b", self.table)

    def test_markdown(self):
        text = (self.out / "report.md").read_text()
        self.assertEqual((self.folder / "step.md").read_text().strip(), text.strip())
        self.assertNotIn("<", text)
        self.assertEqual(
            {len(re.split(r"(?<!\\)\|", row)) for row in text.splitlines() if row.startswith("|")},
            {9},
        )

    def test_junit(self):
        root = ElementTree.parse(self.out / "junit.xml").getroot()
        self.assertEqual(
            [root.get(key) for key in ("tests", "failures", "skipped")], ["7", "5", "1"]
        )
        failures = {
            case.get("name"): case.find("failure").get("message")
            for case in root.iter("testcase")
            if case.find("failure") is not None
        }
        self.assertEqual(sorted(failures), sorted(NAMES))
        self.assertTrue(failures["a|b"].startswith("regressed: gpu 110 us"))

    def test_junit_gives_no_two_cases_one_name(self):
        for folder, device, variant in [
            ("1", "Other", ""),
            ("2", "Other", ""),
            ("3", "Other", "v"),
        ]:
            work = self.script([line("fine", device=device)])
            self.check("--results", folder, *work, PACELINE_VARIANT=variant)
        self.tool("report", "results", "1", "2", "3", "--out", "out", expect=0)
        names = [
            case.get("name") for case in ElementTree.parse(self.out / "junit.xml").iter("testcase")
        ]
        self.assertEqual(
            [name for name in names if name.startswith("fine")],
            ["fine on Test GPU", "fine on Other", "fine on Other #2", "fine on Other (v)"],
        )
        self.assertIn("s.fine on Other (v)", json.loads((self.out / "bencher.json").read_text()))

    def test_no_control_character_reaches_the_terminal(self):
        odd = "a\x9b31m\x1b[0m\x85"
        kernels = [KERNEL | {"name": odd}]
        fast, slow = (line(odd, time, odd, kernels=kernels) for time in (100, 200))
        for run in [
            self.record([fast]),
            self.check("--cdash", "--results", "odd", *self.script([slow, line("b", error=odd)])),
            self.tool("report", "odd"),
            self.update("--accept", odd, *self.script([slow])),
            self.tool("diff", "HEAD"),
            self.tool("rename", "s." + odd, "s.b" + odd),
            self.check("--", "sh", "-c", f"echo {odd}; exit 1"),
            self.check("--from", odd),
        ]:
            self.assertIn("31m", run.text)
            self.assertNotRegex(run.text, "[\x1b\x80-\x9f]")

    def test_dashboards(self):
        bencher = json.loads((self.out / "bencher.json").read_text())
        self.assertEqual(
            bencher["s." + NAMES[0]],
            {"latency": {"value": 110_000, "lower_value": 110_000, "upper_value": 110_000}},
        )
        with (self.out / "results.csv").open() as file:
            rows = {row["case"]: row for row in csv.DictReader(file)}
        self.assertEqual(set(rows), {*NAMES, "'=1+1", "fine", "fresh"} - {"=1+1"})
        self.assertEqual((rows["a|b"]["time_us"], rows["a|b"]["limit_us"]), ("110", "103"))
        tags = [
            ElementTree.fromstring(row)
            for row in self.check("--cdash", "--from", "results").text.splitlines()
            if row.startswith("<CTest")
        ]
        self.assertIn((NAMES[0] + " (us)", "110"), [(tag.get("name"), tag.text) for tag in tags])

    def render(self, address):
        run = subprocess.run(
            [
                "chromium",
                "--headless",
                "--no-sandbox",
                "--disable-background-networking",
                f"--user-data-dir={self.folder}/profile",
                "--dump-dom",
                address,
            ],
            capture_output=True,
            text=True,
            timeout=300,
            check=True,
        )
        return re.sub(r"<script.*?</script>", "", run.stdout, flags=re.DOTALL)

    @unittest.skipUnless(shutil.which("chromium"), "Chromium is not installed")
    def test_the_page_draws_every_part_and_keeps_names_as_text(self):
        page = self.render((self.out / "report.html").as_uri() + "#all")
        self.assertIn("<title>Paceline report</title>", page)
        for name in NAMES:
            self.assertIn(f"<span>s.{html.escape(name, quote=False)}</span>", page)
        self.assertNotIn("<img", page)
        self.assertNotIn("NaN", page)
        self.assertEqual(
            [
                page.count(f'aria-label="{label}')
                for label in ("Every sample", "Histogram", "This run", "The baseline's")
            ],
            [7, 7, 7, 6],
        )
        self.assertIn("32 → 64", page)
        self.assertIn("First &lt;b&gt;baseline", page)

    @unittest.skipUnless(shutil.which("chromium"), "Chromium is not installed")
    def test_a_thousand_cases_are_drawn_only_when_opened(self):
        self.check(
            "--results",
            "many",
            *self.script([line(f"case {i}", device="Other") for i in range(1000)]),
        )
        self.tool("report", "many", "--out", "out", expect=0)
        page = self.render((self.out / "report.html").as_uri())
        self.assertEqual((page.count("<details"), page.count('class="detail"')), (1000, 1))


def edited(edits):
    """Eight cases for each of three edits, and one that fails for a reason of its own."""

    def case(name, kernel, time, **more):
        return line(name, time, kernels=[{"name": kernel, "launches": 1, "time_us": time}], **more)

    made = [case("alone", "other", 150 if edits else 100)]
    for i in range(8):
        time = 100 * (i + 1)
        made += [
            case(f"gemm/it's $(touch {i})", f"gemm<{i}>", time * (1.2 if edits else 1)),
            case(f"sync/{i}", "k", time, synchronizations=edits, wall_us=[time + 10 + 90 * edits]),
            case(f"scratch/{i}", "k", time, gauges={"peak_bytes": 4e9 if edits else 16e6}),
        ]
    return made


class Groups(Scratch):
    def setUp(self):
        super().setUp()
        self.record(edited(0))
        self.work = self.script(edited(1))
        self.checked = self.check("--results", "results", *self.work, expect=1)

    def test_each_cause_has_one_explanation_and_all_have_one_command(self):
        summary = self.tool("report", "results", "--out", "out", expect=0).text
        self.assertEqual(
            sorted(re.findall(r"These 8 cases have one cause: (.*)[.]", summary)),
            ["gemm is slower", "more synchronizations in each call", "peak device memory rose"],
        )
        for text in (summary, self.checked.text):
            (command,) = [row for row in text.splitlines() if "If this is intended" in row]
            self.assertEqual(command.count("--case"), 25)
            self.assertEqual(len(re.findall("^REGRESSED  s[.]", text, re.MULTILINE)), 25)
        page = (self.folder / "out/report.md").read_text()
        self.assertEqual(page.count("in each call: synchronizations 0"), 1)
        self.assertRegex(page, "the results:\n\n    paceline update --baselines .* --regressed")

    def test_the_command_accepts_its_cases_and_no_others(self):
        self.follow(self.check("-R", "gemm/", *self.work, expect=1), "If this is intended")
        verdicts = self.check(*self.work, expect=1).verdicts
        self.assertEqual(
            {name for name, verdict in verdicts.items() if verdict == "pass"},
            {f"gemm/it's $(touch {i})" for i in range(8)},
        )
        self.assertFalse((self.folder / "0").exists())

    def test_cases_of_another_variant_get_a_command_of_their_own(self):
        self.update(*self.script(edited(0)), expect=0, PACELINE_VARIANT="v")
        self.check("--results", "more", *self.script(edited(1)), expect=1, PACELINE_VARIANT="v")
        summary = self.tool("report", "results", "more", expect=0).text
        commands = [row for row in summary.splitlines() if "--case s.scratch/0" in row]
        self.assertEqual(
            [("PACELINE_VARIANT=v" in row, row.count("--case")) for row in commands],
            [(False, 25), (True, 25)],
        )


class Commands(Scratch):
    def test_no_word_in_a_path_changes_the_kind_of_a_command(self):
        self.record([line(name) for name in "abcde"])
        faster = self.script([line(name, 50) for name in "abcde"], folder="a --accept b")
        self.assertIn("--case 's.*'", self.check(*faster, expect=0).text)

    def test_results_keep_the_kind_of_each_command(self):
        self.record([line("old")])
        run = self.check(*self.script([line("new")]), expect=4)
        kinds = {name: [each["kind"] for each in run.cases[name]["remedies"]] for name in run.cases}
        self.assertEqual(kinds, {"old": ["accept", "complete"], "new": ["update"]})


if __name__ == "__main__":
    main()
