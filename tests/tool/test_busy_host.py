"""Untouched cases at their baselines vouch for a host that looks busy."""

import json

from support import CANARIES, Scratch, line, main

WAITING = {"cpu_wait_percent": 35}
SLOWER = {"canaries_us": {"cpu": 26, "memory": 50}}


def host(case, us=100, **more):
    return (
        line(case, None, timer="host", wall_us=[us] * 3, canaries_us={"cpu": 20, "memory": 50})
        | more
    )


def gpu(case, us=100, **more):
    return line(case, us, wall_us=[us + 10] * 3, canaries_us=CANARIES) | more


def beside(changed, sign, make=host, others=(100, 103, 98)):
    return [changed | sign] + [make(f"other{i}", us) | sign for i, us in enumerate(others)]


class BusyHost(Scratch):
    def verdict(self, lines):
        return self.check(*self.script(lines)).verdicts["a"]

    def test_a_slowdown_fails_and_can_be_accepted(self):
        for make, sign in [(host, WAITING), (host, SLOWER), (gpu, WAITING)]:
            with self.subTest(make=make.__name__, sign=sign):
                self.file.unlink(missing_ok=True)
                self.record(beside(make("a"), {}, make))
                now = self.script(beside(make("a", 150), sign, make))
                self.assertEqual(self.check(*now, expect=1).verdicts["a"], "regressed")
                self.update(*now, expect=1)
                self.update("--case", "s.a", "--accept", "why", *now, expect=0)
                self.assertEqual(self.check(*now, expect=0).verdicts["a"], "pass")

    def test_results_and_files_hold_the_same_evidence(self):
        self.record(beside(host("a"), {}))
        before = self.file.read_text()
        now = beside(host("a", 150), WAITING)
        self.check("--results", "results", *self.script(now), expect=1)
        (self.folder / "lines.jsonl").write_text("".join(json.dumps(each) + "\n" for each in now))
        for source in (["--from", "results"], self.thrice("lines.jsonl")):
            self.file.write_text(before)
            self.check("--case", "s.a", *source, expect=1)
            self.update("--case", "s.a", "--accept", "why", *source, expect=0)

    def test_only_cases_that_bore_as_much_unharmed_can_vouch(self):
        self.record(beside(host("a"), {}))
        slow = host("a", 150)
        for why, lines in {
            "the others are slower too": beside(slow, WAITING, others=(100, 120, 130)),
            "the others are faster": beside(slow, WAITING, others=(70, 70, 70)),
            "one is too few": beside(slow, WAITING, others=(100,)),
            "the others did not wait": beside(slow | WAITING, {}),
            "the others' host was not slower": beside(slow | SLOWER, {}),
            "it is only a little slower": beside(host("a", 130), WAITING),
            "its quick calls are as before": beside(slow | {"wall_us": [100, 150, 160]}, WAITING),
            "it may use more CPU": beside(slow, {"canaries_us": {"cpu": 30, "memory": 50}}),
            "it may use more memory": beside(slow, {"canaries_us": {"cpu": 20, "memory": 75}}),
        }.items():
            self.assertEqual(self.verdict(lines), "inconclusive", why)

    def test_short_calls_do_not_vouch_for_one_that_outlasts_its_turn_on_a_core(self):
        self.record(beside(host("a", 20000), {}))
        self.assertEqual(self.verdict(beside(host("a", 30000), WAITING)), "inconclusive")

    def test_nothing_else_is_recorded_on_such_a_host(self):
        self.record(beside(gpu("a"), {}, gpu))
        before = self.file.read_text()
        self.update(*self.script([*beside(gpu("a", 50), WAITING, gpu), gpu("new") | WAITING]))
        self.assertEqual(self.file.read_text(), before)


if __name__ == "__main__":
    main()
