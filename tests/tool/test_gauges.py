"""Slowdowns that the median of a first process does not show, and gauges that are ignored."""

from support import Scratch, line, main


def calls(times):
    return [line("a", gpu_us=times, wall_us=[time + 10 for time in times], cpu_wait_percent=0)]


def with_code(gpu, code):
    return [line("a", gpu, fingerprint={"code": code, "shape": "s", "arguments": "a"})]


def waiting(waits):
    return [line("a", gauges={"waits": waits})]


class Gauges(Scratch):
    def test_one_far_slower_call_in_twenty_fails(self):
        self.record(calls([100] * 500))
        run = self.check(*self.script(calls(([100] * 19 + [10_000]) * 25)), expect=1)
        self.assertIn("rare calls are far slower", run.text)
        self.check(*self.script(calls([100] * 498 + [10_000] * 2)), expect=0)

    def test_changed_code_is_tried_in_more_layouts(self):
        self.record(with_code(100, "old"))
        self.check(*self.script(with_code(100, "new"), *[with_code(300, "new")] * 6), expect=1)
        self.check(*self.script(with_code(100, "old")), expect=0)
        self.assertEqual(self.attempts(), [0])

    def test_ignoring_a_gauge_takes_a_reason_which_diff_shows(self):
        self.record(waiting(0))
        self.git("init", "-q")
        self.git("add", "baselines")
        self.git("commit", "-qm", "first")
        command = ["--ignore", "waits", *self.script(waiting(2))]
        self.check(*command[2:], expect=1)
        self.follow(self.check(*command, expect=4), "--accept")
        self.assertIn("ignored: waits 2", self.check("--strict", *command, expect=0).text)
        run = self.tool("diff", "HEAD", "--baselines", self.baselines, expect=0)
        self.assertRegex(run.text, r"waits 0 \S+ not gated.* why")

    def test_an_unknown_gauge_is_an_error_that_lists_the_known(self):
        run = self.check("--ignore", "wait", *self.script(waiting(0)), expect=2)
        self.assertRegex(run.text, '"wait" is no gauge.* waits, ')


if __name__ == "__main__":
    main()
