"""Runs the workloads under a timer that has a Python interface: peer_timers.py triton|nvbench LIBRARY [ARG...]"""

import ctypes
import sys
import time
from typing import Any

# Those that every peer can time: no synchronization inside, and no copy from the host.
WORKLOADS = [
    "empty",
    "spin_10us",
    "fma",
    "stream_64k",
    "stream_2m",
    "stream_30m",
    "sum",
    "gather",
    "scatter",
    "transpose",
    "mix",
    "chain_200",
    "graph_100",
    "two_streams",
    "gemm_tf32",
    "gemm_bf16",
]


class Workloads:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.workload_name.restype = ctypes.c_char_p
        self.run = self.library.workload_run
        self.run.argtypes = [ctypes.c_void_p]
        self.names = [
            self.library.workload_name(i).decode() for i in range(self.library.workload_count())
        ]

    def prepare(self, name: str) -> None:
        self.library.workload_prepare(self.names.index(name))


def under_triton(workloads: Workloads) -> None:
    from triton.testing import do_bench

    for name in WORKLOADS:
        workloads.prepare(name)
        start = time.perf_counter()
        milliseconds = do_bench(lambda: workloads.run(None), return_mode="median")
        print("seconds", name, time.perf_counter() - start)
        print("us", name, 1e3 * milliseconds)


def under_nvbench(workloads: Workloads, arguments: list[str]) -> None:
    from cuda import bench

    def workload(state: Any) -> None:
        workloads.prepare(state.get_string("name"))
        workloads.run(
            state.get_stream().addressof()
        )  # A first call that loads a module would hang behind its blocking kernel.
        state.exec(lambda launch: workloads.run(launch.get_stream().addressof()), batched=False)

    names = [name for name in workloads.names if name in WORKLOADS] or workloads.names
    bench.register(workload).add_string_axis("name", names)
    bench.run_all_benchmarks(["nvbench", *arguments])


if __name__ == "__main__":
    if sys.argv[1] == "triton":
        under_triton(Workloads(sys.argv[2]))
    else:
        under_nvbench(Workloads(sys.argv[2]), sys.argv[3:])
