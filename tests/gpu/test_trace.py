"""The tracer under the real driver and CUPTI. tests/trace has all that a stand-in can show."""

import json
import shutil
import subprocess
import sys

from support import BUILD, SOURCE, Scratch, main
from traced import PYTHON, needs

CASES = BUILD / "tests/gpu_traced_cases"
PROFILED = """
import ops, torch
def test_plain():
    ops.swiglu(*torch.ones(2, 8, device="cuda"))
def test_profiled():
    with torch.profiler.profile():
        test_plain()
"""


def findings(run):
    return [line for line in run.text.splitlines() if line.startswith("REGRESSED")]


def launches_of(case):
    """Of the kernels that have a time."""
    return {k["name"]: k["launches"] for k in case["processes"][0]["kernels"] if k["time_us"] > 0}


class Compiled(Scratch):
    def test_counts_are_exact_and_each_mistake_is_named(self):
        traced = ["--trace", "--source", "lib", "--", CASES]
        self.update(*traced, expect=0)
        (file,) = self.baselines.glob("*/s.json")
        stored = json.loads(file.read_text())["cases"]["command"]["references"][0]
        counts = {
            key: value for key, value in stored.items() if not key.startswith(("kernel", "busy"))
        }
        self.assertEqual(counts, {"kind": "any", "fills": 3, "peak_bytes": 1 << 26})
        self.assertEqual(stored["kernel_launches"], 8)
        self.check("--strict", *traced, expect=0)
        for mistake, cause in [
            ("wait", "waits"),
            ("read", "waits"),
            ("copy", "more copies"),
            ("fill", "more fills"),
            ("workspace", "more allocations"),
            ("stream", "for the default one"),
            ("spill", "spills"),
            ("shape", "scale is slower"),
        ]:
            with self.subTest(mistake):
                (line,) = findings(self.check(*traced, expect=1, MISTAKE=mistake))
                self.assertRegex(line, f"lib::step: .*{cause}")


@needs("triton")
class Example(Scratch):
    def test_mistakes_in_pytorch_are_named(self):
        shutil.copytree(SOURCE / "examples/python", self.folder, dirs_exist_ok=True)
        traced = ["--trace", "--", PYTHON, "-m", "pytest", "-q", "tests"]
        self.update(*traced, expect=0)
        self.assertEqual(set(self.check("--strict", *traced, expect=0).verdicts.values()), {"pass"})

        (self.folder / "tests/test_z.py").write_text(PROFILED)
        ops = self.folder / "ops.py"
        text = ops.read_text().replace("    return out", "    out.sum().item()\n    return out")
        workspace = "    _ = queries.new_empty(1 << 26)\n    return torch.softmax"
        ops.write_text(text.replace("    return torch.softmax", workspace))
        run = self.check("--results", "results", *traced, expect=1)
        self.assertRegex(
            "\n".join(sorted(findings(run))),
            "^REGRESSED  attention_weights: more tensor memory, peak memory .* in 2 tests\n"
            "REGRESSED  swiglu: the host waits .* in 3 tests$",
        )
        # Whether the profiler takes CUPTI's records, or gives up, depends on its version.
        (file,) = self.folder.glob("results/*.json")
        cases = {each["case"]: each for each in json.loads(file.read_text())["cases"]}
        profiled, plain = (cases["tests/test_z.py::test_" + each] for each in ("profiled", "plain"))
        print("Under torch.profiler, a test is", profiled["verdict"])
        if profiled["verdict"] != "unavailable":
            self.assertEqual(launches_of(profiled), launches_of(plain))


if __name__ == "__main__":
    if subprocess.run([CASES], check=False).returncode == 77:
        print("There is no GPU.")
        sys.exit(77)
    main()
