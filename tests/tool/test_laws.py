"""The four guarantees of docs/how-it-decides.md, over seeded random sequences of every verb.

Each case of the suite has a life of its own, so one command line plays many trials. TEST_TOOL names
another paceline to hold to the laws, and TEST_SEEDS how many sequences to play.
"""

import json
import os
import random
import shutil
from collections import Counter
from dataclasses import dataclass, field, replace

from support import STAND_IN, Scratch, kernel_results, main, usage
from world import KINDS, Machine, World

SEEDS = range(1, 1 + int(os.environ.get("TEST_SEEDS", "3")))
GREEN = ("pass", "faster")


@dataclass(frozen=True)
class Step:
    """What one event did. The folder `before` has the baselines that it started from."""

    accepted: list = field(default_factory=list)  # The cases that it gave a reason.
    machine: Machine = None  # Of an update that ran the code of the moment,
    verdicts: dict = None  # with those of a check before it,
    code: int = 0  # and its exit code.
    is_update: bool = True  # Else git did the work.


class History(Scratch):
    def start_afresh(self):
        for name in ("baselines", ".git", "older"):
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def keep(self, name="before", source="baselines"):
        shutil.rmtree(self.folder / name, ignore_errors=True)
        shutil.copytree(self.folder / source, self.folder / name)

    def commit_anyway(self):
        self.git("add", "baselines")
        self.git("commit", "-q", "--allow-empty", "-m", "Update")

    def merge_branches(self, ours, theirs):
        """Runs each on a branch of its own, and has `update` resolve what git cannot."""
        self.commit_anyway()
        self.keep("base")
        for branch, work in (("theirs", theirs), ("ours", ours)):
            self.git("checkout", "-q", "-B", branch, "main")
            work()
            self.commit_anyway()
        if self.git("merge", "--no-commit", "theirs", expect=None).code != 0:
            self.tool("update", "--baselines", "baselines", expect=0)
        self.git("commit", "-q", "-m", "Merge")
        self.git("checkout", "-q", "-B", "main")
        for parent in ("HEAD^1", "HEAD^2"):
            self.tool("diff", parent, expect=0)
        self.keep("before", "base")

    def revert_after(self, work):
        self.commit_anyway()
        self.keep("base")
        work()
        if self.git("status", "--short", "baselines").text:
            self.commit()
            self.git("revert", "--no-edit", "HEAD")
            self.tool("diff", "HEAD^", expect=0)
        self.keep("before", "base")

    def entries(self, folder):
        file = self.folder / folder / self.file.relative_to(self.folder / "baselines")
        return json.loads(file.read_text())["cases"]


class Laws(History):
    def play(self, after_step):
        """Runs a random history, and calls `after_step(world, step)` after each of its events."""
        events = [self.update_somehow] * 9
        events += [self.prune, self.add_again, self.merge, self.revert, self.give_older_results] * 2
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.start_afresh()
                world = World(seed)
                self.record(*world.processes(world.code, Machine(), outliers=0.3))
                self.commit()
                self.git("tag", "first")
                for event in world.random.sample(events, len(events)):
                    if world.chance(0.2):
                        self.rename(world)
                    if world.chance(0.4):
                        world.code = world.changed(gpu=(0.8, 1.06), overhead=(0.7, 1.7))
                    self.keep()
                    after_step(world, event(world))

    def rename(self, world):
        old, new = world.any_name(), f"renamed{world.random.randrange(10**6)}"
        self.tool("rename", "s." + old, "s." + new, expect=0)
        world.code[new] = world.code.pop(old)
        return old, new

    def update_somehow(self, world):
        machine = world.any_machine()
        processes = world.processes(world.code, machine, outliers=0.2)
        if not (self.folder / "older").exists() or world.chance(0.2):
            self.verdicts(processes, "baselines", "--strict", "--results", "older")
        verdicts = self.verdicts(processes)
        accepted = (
            [name for name in sorted(world.code) if world.chance(0.3)] if world.chance(0.3) else []
        )
        options = ["--prune", "--accept", "tidy"] if world.chance(0.2) else []
        if accepted:
            reason = f"reason {world.random.random()}"
            options = ["-R", "|".join(rf"\.{name}$" for name in accepted), "--accept", reason]
        run = self.update(*options, *self.script(*processes))
        return Step(accepted, machine, verdicts, run.code)

    def prune(self, world):
        name = world.any_name()
        self.keep("with " + name)
        world.gone[name] = world.code.pop(name)
        processes = self.script(*world.processes(world.code, Machine()))
        self.update("--case", "s." + name, "--prune", "--accept", "gone", *processes, expect=0)
        self.assertNotIn(name, self.entries("baselines"))
        return Step([name])

    def add_again(self, world):
        """The laws then hold between the baselines before the pruning, and now."""
        if not world.gone:
            self.prune(world)
        name, code = world.gone.popitem()
        processes = world.processes({name: replace(code, gpu_us=9 * code.gpu_us)}, Machine())
        self.update("--case", "s." + name, *self.script(*processes), expect=1)
        world.code[name] = replace(code, gpu_us=code.gpu_us * 0.6, overhead_us=5)
        processes = world.processes({name: world.code[name]}, Machine())
        self.update("--case", "s." + name, *self.script(*processes), expect=0)
        self.keep("before", "with " + name)
        return Step([each for each in world.code if each != name], is_update=False)

    def merge(self, world):
        base, accepted, renamed = dict(world.code), set(), []
        added = {f"added{world.random.randrange(10**6)}": world.any_code()}

        def branch(renames):
            world.code = base
            world.code = world.changed(gpu=(0.8, 1.2), overhead=(0.7, 1.7)) | added
            self.update("--only-new", *self.script(*world.processes(world.code, Machine())))
            accepted.update(self.update_somehow(world).accepted)
            if renames:
                renamed.extend(self.rename(world))

        is_ours = world.chance(0.5)
        self.merge_branches(lambda: branch(renames=is_ours), lambda: branch(renames=not is_ours))
        world.code = {
            renamed[1] if name == renamed[0] else name: code for name, code in world.code.items()
        }
        self.assertEqual(self.entries("baselines").keys(), world.code.keys())
        return Step([*accepted, *added, renamed[1]], is_update=False)

    def revert(self, world):
        code = dict(world.code)

        def work():
            self.rename(world)
            world.code = world.changed(gpu=(0.7, 1.2), overhead=(0.7, 1.7))
            self.update_somehow(world)

        self.revert_after(work)
        world.code = code
        return Step(is_update=False)

    def give_older_results(self, world):
        if not (self.folder / "older").exists():
            return self.update_somehow(world)
        (results,) = (json.loads(each.read_text()) for each in (self.folder / "older").iterdir())
        before = self.entries("baselines")
        self.update("--from", "older")
        now = self.entries("baselines")
        # Results of a branch that was reverted may bring its names. No others come back.
        known = {name for entry in before.values() for name in entry.get("former_names", [])}
        self.assertFalse({"s." + name for name in now.keys() - before.keys()} & known)
        self.assertFalse(now.keys() & world.gone.keys())
        for case in results["cases"]:
            reasons = [
                row for row in before.get(case["case"], {}).get("log", []) if "reason" in row
            ]
            if len(reasons) > len(case["seen"]):
                self.assertEqual(now[case["case"]], before[case["case"]], "an accept was undone")
        for name in sorted(now.keys() - before.keys()):
            times = now[name]["references"][0]["gpu_us"]
            world.code[name] = world.any_code(slow_mode=max(times) > 1.2 * min(times))
        return Step(list(now.keys() - before.keys()), is_update=False)

    def verdicts(self, processes, baselines="baselines", *options):
        self.baselines = self.folder / baselines
        self.last = self.check(*options, *self.script(*processes))
        self.baselines = self.folder / "baselines"
        return self.last.verdicts

    def kinds_of(self, entry):
        """The read canary of each reference."""
        kinds = self.stored()["evidence"]
        return [kinds[each["kind"]]["read"][0] for each in (entry or {}).get("references", [])]

    def test_no_limit_rises_without_a_reason(self):
        def after_step(world, step):
            for machine in (step.machine, Machine(kind=world.random.randrange(len(KINDS)))):
                slower = world.changed(gpu=(1, 1.08), overhead=(1, 2.5))
                probe = world.processes(slower, machine or Machine())
                tolerance = world.random.choice(
                    [[], [], ["--tolerance", "1"], ["--tolerance", "6"]]
                )
                before = self.verdicts(probe, "before", *tolerance)
                for name, verdict in self.verdicts(probe, "baselines", *tolerance).items():
                    if name not in step.accepted and before[name] not in GREEN:
                        self.assertNotIn(verdict, GREEN, f"{name} was {before[name]}")

        self.play(after_step)

    def test_diff_accepts_all_that_update_writes_and_no_edit_that_raises_a_limit(self):
        def after_step(world, _):
            for revision in ("HEAD", "first"):
                self.tool("diff", revision, expect=0)
            if world.chance(0.5):
                return
            self.commit_anyway()
            stored = self.stored()
            reference = world.random.choice(stored["cases"][world.any_name()]["references"])
            metric = world.random.choice(["gpu_us", "overhead_us"])
            factor = world.random.uniform(1.01, 1.1)
            reference[metric] = [time * factor for time in reference[metric]]
            self.file.write_text(json.dumps(stored))
            self.tool("diff", "HEAD", expect=1)
            self.git("checkout", "baselines")

        self.play(after_step)

    def test_consent_covers_what_it_names(self):
        def reasons_of(entry):
            return [row for row in entry.get("log", []) if "reason" in row]

        def after_step(world, step):
            before, now = self.entries("before"), self.entries("baselines")
            for name in world.code.keys() & before.keys():
                if step.is_update and step.accepted and name not in step.accepted:
                    self.assertEqual(now[name], before[name])
                if name not in step.accepted and step.is_update:
                    self.assertEqual(reasons_of(now[name]), reasons_of(before[name]))
                if step.machine and KINDS[step.machine.kind][0] not in self.kinds_of(before[name]):
                    kept = before[name]["references"]
                    self.assertEqual(now[name]["references"][: len(kept)], kept)

        self.play(after_step)

    def test_the_verbs_agree_about_the_machine(self):
        def after_step(world, step):
            if not step.machine:
                return
            before, now = self.entries("before"), self.entries("baselines")
            unfit = step.machine.throttled or step.machine.busy_host or step.machine.clock < 1
            if unfit:
                self.assertEqual(now, before, "an unfit machine was recorded")
            elif not step.accepted:
                self.assertEqual(step.code == 0, set(step.verdicts.values()) <= set(GREEN))
            # The same code on a worse day is never to blame, by a baseline or by another build.
            if unfit:
                good_day = world.processes(world.code, Machine(kind=step.machine.kind))
                bad_day = world.processes(world.code, step.machine)
                by_good_day, by_bad_day = self.verdicts(good_day), self.verdicts(bad_day)
                for name in world.code:
                    if by_good_day[name] in GREEN:
                        self.assertNotEqual(by_bad_day[name], "regressed", name)
                self.assertNotIn("regressed", self.compare(good_day, bad_day).values())

        self.play(after_step)

    def test_a_slowdown_beyond_what_a_pass_says_it_catches_is_not_green(self):
        caught = []

        def after_step(world, _):
            # On a card of a known or a faster kind, perhaps with a head start from its clock.
            machine = Machine(kind=world.random.choice([0, 3]), clock=world.random.choice([1, 1.2]))
            entries = self.entries("baselines")
            recorded = {
                name: replace(code, gpu_us=min(entries[name]["references"][0]["gpu_us"]))
                for name, code in world.code.items()
                if not code.slow_mode and self.kinds_of(entries.get(name)) == [KINDS[0][0]]
            }
            if not recorded:
                return
            self.verdicts(world.processes(recorded, machine))
            slower = {
                name: replace(
                    recorded[name],
                    gpu_us=recorded[name].gpu_us * (1.01 + case["smallest_slowdown_percent"] / 100),
                )
                for name, case in self.last.cases.items()
                if case["verdict"] in GREEN
            }
            verdicts = self.verdicts(world.processes(slower, machine)) if slower else {}
            for name in slower:
                self.assertEqual(verdicts[name], "regressed", name)
                caught.append(name)
            for name in verdicts.keys() - slower.keys():
                self.assertEqual(verdicts[name], "missing", name)

        self.play(after_step)
        self.assertGreater(len(caught), 20)

    def compare(self, a, b):
        """The verdicts on two builds, each of one suite that plays those processes."""
        for side, processes in (("a", a), ("b", b)):
            script = self.script(*processes, folder=side)[2]
            wrap = 'PACELINE_ATTEMPT=$((PACELINE_ATTEMPT % 7)) exec "$@"'
            words = ["sh", "-c", wrap, "sh", STAND_IN, script]
            suite = script / "paceline/suites/Release/s.suite"
            suite.parent.mkdir(parents=True, exist_ok=True)
            suite.write_text(
                "name=s\nformat=paceline\n" + "".join(f"argument={word}\n" for word in words)
            )
            suite.with_name("products").write_text(f"build={script}\nsource={self.folder}\n")
        report = self.folder / "compare.json"
        verdicts = self.tool("compare", "a", "b", "--json", report, report=report).verdicts
        self.assertEqual(len(verdicts), len(a[0]))
        return verdicts


class KernelLaws(History):
    """The same for a kernel check, whose builds are tables of figures."""

    def setUp(self):
        super().setUp()
        self.file = self.baselines / "sm_90/s.json"

    def any_usage(self):
        pick = self.random.choice
        return usage(pick([22, 40, 64]), pick([0, 0, 0, 16]), pick([0, 0, 40000]), pick([0, 0, 64]))

    def built(self, kernels, name="built.json", commit=""):
        results = kernel_results("s", kernels) | {"commit": commit}
        (self.folder / name).write_text(json.dumps(results))
        return ["--from", name]

    def committed(self, kernels, name="built.json"):
        """The results of a commit of the baselines as they are."""
        self.commit_anyway()
        return self.built(kernels, name, self.git("rev-parse", "HEAD").text.strip())

    def failing(self, kernels, baselines="baselines"):
        self.baselines = self.folder / baselines
        verdicts = self.check(*self.built(kernels)).verdicts
        self.baselines = self.folder / "baselines"
        return {name for name in kernels if verdicts.get(name, verdicts["sm_90"]) not in GREEN}

    def edit(self):
        """Changes a kernel and updates. Each event returns the kernels that it gave a reason."""
        name = self.random.choice(sorted(self.kernels))
        self.kernels = self.kernels | {name: self.any_usage()}
        options = ["--case", "s." + name, "--accept", f"reason {self.random.random()}"]
        has_reason = self.random.random() < 0.4
        failing = self.failing(self.kernels)
        self.update(*options * has_reason, *self.committed(self.kernels))
        self.assertEqual(self.failing(self.kernels), failing - {name} if has_reason else failing)
        return {name} if has_reason else set()

    def drop_and_add_again(self):
        name = self.random.choice(sorted(self.kernels))
        fewer = self.committed({each: self.kernels[each] for each in self.kernels.keys() - {name}})
        self.update(*fewer)
        self.assertIn(name, self.entries("baselines"), "a kernel went without --prune")
        self.update("--case", "s." + name, "--prune", "--accept", "gone", *fewer, expect=0)
        self.assertNotIn(name, self.entries("baselines"))
        for figures in (self.any_usage(), usage(22)):
            self.kernels = self.kernels | {name: figures}
            self.update(*self.committed(self.kernels))
        self.assertIn(name, self.entries("baselines"))
        return set()

    def merge(self):
        base, accepted = self.kernels, set()

        def branch():
            self.kernels = base
            accepted.update(self.edit(), self.edit())

        self.merge_branches(branch, branch)
        return accepted

    def revert(self):
        self.revert_after(self.edit)
        return set()

    def give_older_results(self):
        older = self.committed(self.kernels, "older.json")
        accepted = self.edit() | self.edit()
        before = self.entries("baselines")
        self.update(*older)
        for name in accepted:
            if before[name].get("log") != self.entries("before")[name].get("log"):
                self.assertEqual(self.entries("baselines")[name], before[name])
        return accepted

    def test_no_limit_rises_without_a_reason_and_diff_agrees(self):
        events = [self.edit, self.drop_and_add_again, self.merge, self.revert]
        events = [*events, self.give_older_results] * 3
        probes = Counter()
        for seed in sorted({*SEEDS, 2, 3}):  # Fewer would probe some events too rarely.
            with self.subTest(seed=seed):
                self.start_afresh()
                self.random = random.Random(seed)
                self.kernels = {f"k{i}(int)": self.any_usage() for i in range(5)}
                self.update(*self.built(self.kernels), expect=0)
                self.commit()
                self.git("tag", "first")
                for event in self.random.sample(events, len(events)):
                    self.keep()
                    accepted = event()
                    self.tool("diff", "first", expect=0)
                    probe = {name: self.any_usage() for name in self.kernels}
                    failed = self.failing(probe, "before") - accepted
                    self.assertLessEqual(failed, self.failing(probe), event.__name__)
                    probes[event.__name__] += len(failed)
        self.assertGreater(min(probes.values()), 5)


if __name__ == "__main__":
    main()
