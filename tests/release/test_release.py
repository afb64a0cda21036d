"""The two promises: what was written against a release, or by it, works in every later one.

Each folder here is frozen. Its release's own tool wrote the baselines and results. Those of 0.2.0
are from an H100, with their paths made relative; `paired` was judged by a reference build. Its
`history` is three commits of scripted baselines, with all that an update or a rename could leave.
"""

import json
import shutil
from pathlib import Path

import probes
from project import Project, cuobjdump
from support import Scratch, line, main

FIRST, SECOND = (Path(__file__).parent / version for version in ("0.1.0", "0.2.0"))
TIMES = ("gpu_us", "transfer_us", "overhead_us")
STORED_VERDICTS = {
    "Gather": "pass",
    "Upload": "pass",
    "RoundTrips": "pass",
    "Checked": "faster",
    "New.Name": "regressed",
    "Cold": "incomparable",
    "Shared": "inconclusive",
    "Broken": "error",
    "Deleted": "missing",
    "Fresh": "new",
    "Skips": "skipped",
    "NoGpu": "unavailable",
}


def read(file):
    return json.loads(file.read_text())


class Programs(Project):
    def test_a_project_builds_records_and_catches_a_slowdown(self):
        shutil.copytree(FIRST / "project", self.folder, dirs_exist_ok=True)
        self.configure("-DPACELINE_STRICT=ON")
        self.make()
        self.ctest("-L", "perf", expect=8)
        self.make("--target", "update_baselines")
        run = self.ctest("-L", "perf", expect=0)
        self.assertEqual(
            {(case["suite"], case["case"]): round(case["time_us"]) for case in run.report["cases"]},
            {
                ("each", "Work.Plain"): 200,
                ("each", "Fixture.Options/ours"): 100,
                ("each", "Fixture.Options/theirs"): 100,
                ("whole", "Work.Plain"): 300,
                ("script", "k"): 7,
            },
        )
        self.assertTrue((self.folder / "other_baselines").exists())
        self.assertEqual(
            self.ctest("-L", "nightly", expect=8, COST_US=107).verdicts,
            {
                "Work.Plain": "regressed",
                "Fixture.Options/ours": "pass",
                "Fixture.Options/theirs": "regressed",
            },
        )

        self.commit()
        self.git("add", "other_baselines")
        self.git("commit", "-qm", "The other folder")
        build = ["--test-dir", self.build]
        slower = {"COST_US": 120}
        for words, environment, code in [
            (["check", *build, "-C", "Release", "-R", "Plain", "--strict", "--cdash"], {}, 0),
            (["check", *build, "--bisect", "--json", "out.json", "--results", "kept"], slower, 1),
            (["check", *build, "--tolerance", "30"], slower, 0),
            (["report", "kept", "--out", "out"], {}, 0),
            (["update", *build, "--only-new"], slower, 0),
            (["update", *build, "--refresh", "--prune", "--accept", "why", "--dry-run"], {}, 0),
            (["update", *build], slower, 1),
            (["update", *build, "--accept", "why"], slower, 0),
            (["check", *build, "--against", "HEAD"], slower, 1),
            (["rename", *build, "script.k", "script.j"], {}, 0),
            (["check", *build, "-R", "^script"], {}, 4),
            (["diff", *build, "HEAD", "--tolerance", "1"], {}, 0),
            (["compare", self.build, self.build, "-R", "^script", "--bisect"], {}, 0),
            (["profile", "each.Work.Plain", *build, "--with", "nsys", "--dry-run"], {}, 0),
            (["resources", "--gpus", "2", "--out", "gpus.json"], {}, 0),
        ]:
            self.execute(self.prefix / "bin/paceline", *words, expect=code, **environment)

    def test_a_project_of_the_second_release_gates_counters_and_kernels(self):
        shutil.copytree(SECOND / "project", self.folder, dirs_exist_ok=True)
        shutil.copy(FIRST / "project/work.cpp", self.folder)
        self.configure("-DPACELINE_STRICT=ON", f"-DPACELINE_CUOBJDUMP={cuobjdump()}")
        self.make()
        self.execute(self.build / "update_baselines", expect=0, ARENA=100)
        self.assertTrue((self.folder / "kernel_baselines/sm_90/fill_kernels.json").exists())
        self.assertEqual(self.ctest("-L", "quick", expect=0).verdicts, {"sm_90": "pass"})
        self.assertEqual(
            self.ctest("-L", "perf", expect=8, ARENA=120, PACELINE_AHEAD_SECONDS=0).verdicts,
            {
                "Work.Counted": "regressed",
                "Work.Counted/loose": "pass",
                "Work.First": "pass",
                "sm_90": "pass",
            },
        )

        build = ["--test-dir", self.build]
        other = shutil.copytree(self.build, self.folder / "other", symlinks=True)
        for words, code in [
            (["check", *build, "--no-kernels"], 1),
            (["check", *build, "--case", "plain.Work.First", "--reference", other], 0),
            (["compare", other, self.build, "--case", "plain.Work.Counted/*"], 0),
            (["affected", *build, "--reference", other, "--regex"], 0),
            (["rename", *build, "--suite", "plain", "--exact", "Work.Counted", "Work.Other"], 0),
            (["check", *build, "--case", "plain.Work.Counted/loose"], 0),
        ]:
            self.execute(self.prefix / "bin/paceline", *words, expect=code, ARENA=120)


def leaves(value, key=None):
    """Every text and number, but those that format 2 has in another shape."""
    if key in ("format", "generation", "one_kind", "same_code"):
        return set()
    if isinstance(value, dict):
        parts = [leaves(each, name) for name, each in value.items()]
    elif isinstance(value, list):
        parts = [leaves(each) for each in value]
    else:
        return {value}
    return set().union(*parts)


class Rewriting(Scratch):
    def assert_whole(self, before, file):
        after = read(file)
        self.assertEqual(after["format"], 2)
        for name, case in before["cases"].items():
            for old, new in zip(case["references"], after["cases"][name]["references"]):
                if "overhead_us" in new:
                    parts = zip(*(new[key] for key in TIMES if key in new))
                    self.assertEqual([round(sum(each), 6) for each in parts], old.pop("wall_us"))
        # The name of a kernel check is now part of its kernels' former names.
        for lost in leaves(before) - leaves(after):
            self.assertTrue(isinstance(lost, str) and lost in file.read_text(), lost)
        head = file.read_bytes().partition(b'\n  "evidence"')[0]
        self.assertLessEqual(max(map(len, head.splitlines())), 200)


class StoredFiles(Rewriting, Project):
    release = None

    def setUp(self):
        super().setUp()
        shutil.copytree(self.release, self.folder, dirs_exist_ok=True)

    def update_keeps_all_of(self, file):
        before = read(file)
        self.tool(
            *["update", "--baselines", "baselines", "--suite", file.stem],
            *self.script([line("added", device=before["device"])]),
            expect=0,
            PACELINE_VARIANT=file.parent.name.partition("+")[2],
        )
        self.assert_whole(before, file)

    def report_keeps_all_of(self, folder):
        self.tool("report", folder, "--out", "out", expect=0)
        evidence = ("processes", "reference", "resource_usage")
        stored = [
            {key: value for key, value in case.items() if key not in evidence}
            for file in sorted((self.folder / folder).iterdir())
            for case in read(file)["cases"]
        ]
        self.assertEqual(read(self.folder / "out/summary.json")["cases"], stored)


class FilesOfTheFirstRelease(StoredFiles):
    release = FIRST

    def test_an_update_keeps_all_that_a_baseline_held(self):
        files = sorted(self.baselines.glob("*/*.json"))
        self.assertEqual(len(files), 4)
        for file in files:
            self.update_keeps_all_of(file)

    def test_results_are_judged_as_they_were(self):
        self.assertEqual(self.check("--from", "results", expect=2).verdicts, STORED_VERDICTS)

    def test_a_report_keeps_all_that_results_said(self):
        self.report_keeps_all_of("results")

    def test_markdown_sets_its_commands_as_code(self):
        self.tool("report", "results", "--out", "out", expect=0)
        self.assertRegex((self.folder / "out/report.md").read_text(), r"\n    \S*paceline update ")

    def test_results_update_baselines(self):
        self.update("--from", "results", "-R", "Checked|Fresh", expect=0)
        self.update("--from", "results", "-R", "New", expect=1)
        self.update("--from", "results", "-R", "New|Cold", "--accept", "why", expect=0)
        self.update("--from", "results", "-R", "Deleted", "--prune", "--accept", "why", expect=0)
        verdicts = self.check("--from", "results").verdicts
        self.assertEqual(
            [verdicts[name] for name in ("Checked", "Fresh", "New.Name", "Cold", "Deleted")],
            ["pass"] * 4 + ["skipped"],
        )


class FilesOfTheSecondRelease(StoredFiles):
    release = SECOND

    def verdicts(self, folder, expect):
        report = self.folder / "verdicts.json"
        words = ["check", "--baselines", "baselines", "--from", folder, "--json", report]
        return self.tool(*words, report=report, expect=expect).verdicts

    def test_an_update_keeps_all_that_a_baseline_held(self):
        self.update_keeps_all_of(self.baselines / "nvidia-h100-80gb-hbm3/saxpy_perf.json")

    def test_results_are_judged_as_they_were(self):
        for folder in ("results", "paired"):
            self.assertEqual(
                self.verdicts(folder, expect=1),
                {
                    "All/Sweep.Size/0": "pass",
                    "Saxpy.Arena": "regressed",
                    "Saxpy.Gone": "missing",
                    "Saxpy.Large": "regressed",
                    "sm_90": "pass",
                },
            )

    def test_a_report_keeps_all_that_results_said(self):
        for folder in ("results", "paired"):
            self.report_keeps_all_of(folder)

    def test_markdown_gives_the_commands_that_need_only_the_results(self):
        self.tool("report", "results", "--out", "out", expect=0)
        text = (self.folder / "out/report.md").read_text()
        self.assertRegex(text, r"\n    paceline update .*Saxpy.Gone --prune .* --from build/")
        self.assertNotIn("--test-dir", text)

    def test_results_update_baselines(self):
        update = ["update", "--baselines", "baselines", "--from", "results"]
        self.tool(*update, expect=1)
        self.tool(*update, "--accept", "why", expect=0)
        self.tool(*update, "--prune", "--accept", "why", expect=0)
        verdicts = self.verdicts("results", expect=0)
        self.assertEqual(verdicts.pop("Saxpy.Gone"), "skipped")
        self.assertEqual(list(verdicts.values()), ["pass"] * 4)


class HistoryOfTheSecondRelease(Rewriting):
    def setUp(self):
        super().setUp()
        for step in "123":
            shutil.rmtree(self.baselines, ignore_errors=True)
            shutil.copytree(SECOND / "history" / step, self.baselines)
            self.commit()
            self.git("tag", "v" + step)

    def kernel_verdicts(self, results, *options):
        (self.folder / "built.json").write_text(json.dumps(results))
        report = self.folder / "verdicts.json"
        words = ["check", "--baselines", "baselines", "--from", "built.json", "--json", report]
        verdicts = self.tool(*words, "--suite", "kernels", *options, report=report).verdicts
        return " ".join(verdicts.get(name, "pass") for name in probes.KERNELS)

    def verdicts(self):
        return {
            name: " ".join(self.check(*self.script(*processes)).verdicts.values())
            for name, processes in probes.timed_probes()
        } | {name: self.kernel_verdicts(results) for name, results in probes.kernel_probes()}

    def test_its_verdicts_stand(self):
        self.assertEqual(self.verdicts(), read(SECOND / "history/verdicts.json"))
        self.assertEqual(self.git("status", "--short", "baselines").text, "")

    def rewrite(self):
        before = {file: read(file) for file in self.baselines.glob("*/*.json")}
        self.assertEqual(self.tool("migrate", expect=0).text.count("Wrote"), len(before))
        self.assertNotIn("Wrote", self.tool("migrate", expect=0).text)
        return before

    def test_a_rewrite_keeps_all_of_it_and_its_verdicts(self):
        for file, before in self.rewrite().items():
            self.assert_whole(before, file)
        self.assertEqual(self.verdicts(), read(SECOND / "history/verdicts.json"))

    def looks_back(self):
        now = self.script(*dict(probes.timed_probes())["a 1 20"])
        return {
            tag: (
                self.tool("diff", tag, expect=0).text,
                self.check("--against", tag, *now).verdicts,
            )
            for tag in ("v1", "v2", "v3")
        }

    def test_diff_and_against_work_across_the_upgrade(self):
        before = self.looks_back()
        notes, verdicts = before["v1"]
        for row in [
            r"s\.accepted .*\+10\.0% . slower . checks its bounds",
            r"s\.pruned .*removed . they are gone",
            r"s\.fleet .*\+9\.0% . new kind . a second kind",
            r"s\.gained .*faster",
            r"spilled\(int\) .*stack 0 B -&gt; 16 B . slower . a larger tile",
            r"gone\(char\) .*removed",
        ]:
            self.assertRegex(notes, row)
        self.assertEqual(
            {name: verdict for name, verdict in verdicts.items() if verdict != "pass"},
            {"Sweep.Size/0": "new", "accepted": "regressed", "gained": "faster"},
        )
        self.rewrite()
        self.assertEqual(self.looks_back(), before)

    def test_a_branch_from_before_the_upgrade_merges(self):
        self.git("checkout", "-q", "-b", "upgraded", "v2")
        self.rewrite()
        self.update(
            "--case", "s.plain", *self.script(*probes.processes([probes.call("plain", 50)]))
        )
        self.commit()
        self.git("merge", "v3", expect=1)
        self.tool("update", expect=0)
        self.git("commit", "-q", "--no-edit")
        for parent in ("HEAD^1", "HEAD^2"):
            self.tool("diff", parent, expect=0)
        self.assertRegex(
            self.tool("diff", "v3").text, r"(?s)--- .\n. s\.plain [^\n]*faster[^\n]*\n$"
        )

    def test_a_value_that_took_anothers_place_is_not_held_against_it(self):
        stored = self.stored()
        case = stored["cases"]["Sweep.Size/0"]
        case["sweep"] = {"parameter": "25"}
        self.file.write_text(json.dumps(stored))
        self.tool("diff", "v3", expect=1)
        case["accepted"] = [{"reason": "smaller"}]
        self.file.write_text(json.dumps(stored))
        self.assertRegex(self.tool("diff", "v3", expect=0).text, r"(?s)\(50.*removed.*\(25.*added")

    def test_a_ceiling_stands_until_the_next_accept(self):
        self.rewrite()
        slower = self.script(*probes.processes([probes.call("gained", 50, overhead=93)]))
        self.check("--case", "s.gained", *slower, expect=1)
        self.update("--case", "s.gained", "--accept", "why", *slower, expect=0)
        self.check("--case", "s.gained", *slower, expect=0)
        self.assertNotIn("ceiling", self.stored()["cases"]["gained"]["references"][0])
        self.tool("diff", "v1", expect=0)


if __name__ == "__main__":
    main()
