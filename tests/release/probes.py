"""Runs to judge by the baselines in 0.2.0/history. Its verdicts.json has what 0.2.0 said of them."""

from itertools import product

from support import CANARIES, kernel_results, line, usage

KINDS = {"a": CANARIES, "b": CANARIES | {"read": 88.6}}
# The GPU time of each case, at the end of the history.
TIMES = {
    "accepted": 110,
    "back": 100,
    "counted": 100,
    "fleet": 100,
    "gained": 50,
    "modes": 100,
    "plain": 100,
    "proven": 100,
    "renamed": 100,
    "unproven": 100,
}
VALUES = [50, 100, 200]
KERNELS = ["bounded(int)", "kept(int)", "later(int, int)", "spilled(int)"]


def call(name, gpu, overhead=20, kind="a", code="old", launches=1, **more):
    """The seven processes of one case. `unproven` has no fingerprint."""
    fingerprint = None if name == "unproven" else {"code": code, "shape": "s", "arguments": "a"}
    return [
        line(
            name,
            time,
            wall_us=[time + overhead + i / 10],
            launches=launches,
            gauges={"peak_bytes": 1e7, "counters": {"steps": 4}},
            kernels=[{"name": "k", "launches": launches, "time_us": time}],
            fingerprint=fingerprint,
            sm_mhz=1980,
            canaries_us=KINDS[kind],
            **more,
        )
        for i in range(7)
        for time in [gpu * (1 + i / 1000) * (1.5 if name == "modes" and i % 2 else 1)]
    ]


def sweep(values, factor=1, **more):
    return [
        call(f"Sweep.Size/{i}", value * factor, sweep={"parameter": str(value)}, **more)
        for i, value in enumerate(values)
    ]


def processes(cases):
    return list(zip(*cases))


def timed_probes():
    factors = (0.9, 1, 1.025, 1.04, 1.065, 1.12)
    for kind, factor, overhead in product(KINDS, factors, (20, 30, 93)):
        more = {"overhead": overhead, "kind": kind, "code": "new"}
        cases = [
            call(name, time * factor, launches=2 if name == "counted" else 1, **more)
            for name, time in TIMES.items()
        ]
        yield f"{kind} {factor} {overhead}", processes(cases + sweep(VALUES, factor, **more))


def kernel_probes():
    for figures in product((22, 40, 64), (0, 16), (0, 40000), (None, 32)):
        yield str(figures), kernel_results("kernels", dict.fromkeys(KERNELS, usage(*figures)))
