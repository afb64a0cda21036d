"""Random code on random machines, as the processes that it would give."""

import random
from dataclasses import dataclass, replace

from support import CANARIES, line

CASES = 10
# For each kind of card: its read canary, and the most that it slows a case.
KINDS = [(87, 0), (88.6, 0.07), (90.2, 0.11), (85.4, -0.04)]


@dataclass(frozen=True)
class Code:
    gpu_us: float
    overhead_us: float
    memory_bound: float  # How much of a kind's difference it feels.
    slow_mode: bool = False


@dataclass(frozen=True)
class Machine:
    kind: int = 0
    clock: float = 1
    throttled: bool = False
    busy_host: bool = False


class World:
    """Makes the processes that some code would give on some machine."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.code = {f"case{i}": self.any_code(slow_mode=i % 5 == 4) for i in range(CASES)}
        self.gone = {}  # The code of the cases that were pruned.

    def any_code(self, slow_mode=False):
        return Code(
            gpu_us=self.random.uniform(30, 300),
            overhead_us=self.random.uniform(12, 60),
            memory_bound=self.random.random(),
            slow_mode=slow_mode,
        )

    def any_name(self):
        return self.random.choice(sorted(self.code))

    def chance(self, share):
        return self.random.random() < share

    def any_machine(self):
        return Machine(
            kind=self.random.randrange(len(KINDS)),
            clock=0.95 if self.chance(0.15) else 1,
            throttled=self.chance(0.1),
            busy_host=self.chance(0.1),
        )

    def changed(self, gpu, overhead):
        """The code, with each case's two times scaled by a factor from those ranges."""
        return {
            name: replace(
                code,
                gpu_us=code.gpu_us * self.random.uniform(*gpu),
                overhead_us=code.overhead_us * self.random.uniform(*overhead),
            )
            for name, code in self.code.items()
        }

    def processes(self, code, machine, outliers=0):
        read_us, slower = KINDS[machine.kind]
        canaries = CANARIES | {
            "read": read_us,
            "arithmetic": CANARIES["arithmetic"] / machine.clock,
        }
        processes = [[] for _ in range(7)]
        for name, each in code.items():
            outlier = (
                self.random.randrange(7) if not each.slow_mode and self.chance(outliers) else None
            )
            for i, lines in enumerate(processes):
                gpu_us = each.gpu_us * (1 + slower * each.memory_bound) / machine.clock
                gpu_us *= self.random.uniform(0.998, 1.002) * (1.2 if machine.throttled else 1)
                gpu_us *= 2 if i == outlier else 1.5 if each.slow_mode and i % 2 else 1
                lines.append(
                    line(
                        name,
                        gpu_us,
                        wall_us=[gpu_us + each.overhead_us * (3 if machine.busy_host else 1)],
                        sm_mhz=1980 * machine.clock,
                        throttle="power limit" if machine.throttled else None,
                        cpu_wait_percent=60 if machine.busy_host else 0,
                        canaries_us=canaries,
                    )
                )
        return processes
