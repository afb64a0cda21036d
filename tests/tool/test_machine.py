"""Verbs and options that ask about the machine, here a scripted one."""

import fcntl
import json
import os
import re
import shutil
import subprocess

from support import CANARIES, Scratch, line, main, paceline

SMI = """#!/bin/sh
[ "$1" = -L ] || exec printf '%s\\n' '0, GPU-aa, NVIDIA T4' '1, GPU-bb, NVIDIA H200'
echo 'GPU 0: NVIDIA T4 (UUID: GPU-aa)'
echo 'GPU 1: NVIDIA H200 (UUID: GPU-bb)'
echo '  MIG 1g.18gb     Device  0: (UUID: MIG-cc)'
echo '  MIG 3g.71gb     Device  1: (UUID: MIG-dd)'
"""
GOOGLE_BENCHMARK = """
echo "$CUDA_DEVICE_ORDER" > order
echo '{"benchmarks": [{"name": "a/manual_time", "real_time": 9000}]}' > "${1#*=}"
"""
LIST_LOCKS = 'for f in locks/*; do flock -n "$f" true || echo "$f"; done > held'


class Machine(Scratch):
    def program(self, name, output):
        path = self.folder / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n[ \"$1\" = -L ] || cat <<'END'\n{output}\nEND\n")
        path.chmod(0o755)
        return {"PATH": f"{path.parent}:{os.environ['PATH']}"}

    def unlike_gpus(self):
        path = self.program("nvidia-smi", "")
        (self.folder / "bin/nvidia-smi").write_text(SMI)
        return path

    def test_the_doctor_holds_the_canaries_against_the_baselines(self):
        self.record([line("a", canaries_us=CANARIES)])
        for probe, code, finding in [
            (line("gpu", canaries_us=CANARIES), 0, "as on a card that recorded the baselines"),
            (line("gpu", canaries_us=CANARIES | {"random": 68}), 0, "have not met: random +9.7%"),
            (line("gpu", longest_pause_us=1350), 3, "the GPU is shared"),
            ({"case": "gpu", "unavailable": "no NVIDIA driver"}, 3, "no NVIDIA driver"),
        ]:
            self.program("paceline-probe", json.dumps(probe))
            self.assertIn(
                finding,
                self.execute(
                    shutil.copy(paceline(), self.folder / "bin"), "doctor", expect=code
                ).text,
            )

    def test_the_resource_spec_has_the_visible_gpus(self):
        path = self.program(
            "nvidia-smi", "\n".join(f"{i}, GPU-{i}{i}, NVIDIA H200" for i in range(3))
        )
        for visible, ids in [({}, "012"), ({"CUDA_VISIBLE_DEVICES": "2,GPU-00"}, "01")]:
            spec = json.loads(self.tool("resources", expect=0, **path, **visible).text)
            self.assertEqual(spec["local"][0]["gpus"], [{"id": each, "slots": 1} for each in ids])
        for none in ("-1", ""):
            self.tool("resources", expect=2, **path, CUDA_VISIBLE_DEVICES=none)

    def test_a_benchmark_that_names_no_gpu_runs_on_the_one_that_it_is_filed_under(self):
        work = ["--gpu", "--format", "google-benchmark", "--", "sh", "-c", GOOGLE_BENCHMARK, "sh"]
        path = self.unlike_gpus()
        for visible, device in [
            ("1,0", "NVIDIA H200"),
            ("GPU-a", "NVIDIA T4"),
            ("MIG-dd", "NVIDIA H200 MIG 3g.71gb"),
            ("MIG-GPU-bb/1/0", "NVIDIA H200 MIG"),
        ]:
            run = self.check(*work, **path, CUDA_VISIBLE_DEVICES=visible)
            self.assertEqual(run.cases["a/manual_time"]["device"], device)
            self.assertEqual((self.folder / "order").read_text(), "PCI_BUS_ID\n")
        for run in [
            self.check(*work, **path, CUDA_VISIBLE_DEVICES=""),
            self.check(*work, **path, CUDA_VISIBLE_DEVICES="MIG-ee"),
            self.check("--env", "CUDA_VISIBLE_DEVICES=", *work, **path),
            self.check(
                *work, **path, CUDA_VISIBLE_DEVICES="", CTEST_RESOURCE_GROUP_0_GPUS="id:1,slots:1"
            ),
        ]:
            self.assertEqual(list(run.verdicts.values()), ["unavailable"])

    def test_a_containers_slice_is_not_filed_as_the_whole_card(self):
        path = self.unlike_gpus()
        smi = self.folder / "bin/nvidia-smi"
        smi.write_text(smi.read_text().replace("'0, GPU-aa, NVIDIA T4' '1,", "'0,"))
        work = ["--gpu", "--format", "google-benchmark", "--", "sh", "-c", GOOGLE_BENCHMARK, "sh"]
        device = self.check(*work, **path).cases["a/manual_time"]["device"]
        self.assertEqual(device, "NVIDIA H200 MIG 1g.18gb")

    def test_ctest_hands_out_the_visible_gpus_by_position(self):
        self.check(
            "--gpu",
            "--",
            "sh",
            "-c",
            "echo $CUDA_VISIBLE_DEVICES > got",
            CUDA_VISIBLE_DEVICES="4,6",
            CTEST_RESOURCE_GROUP_0_GPUS="id:1,slots:1",
        )
        self.assertEqual((self.folder / "got").read_text(), "6\n")

    def test_a_run_holds_each_gpu_that_it_uses(self):
        path = self.unlike_gpus()
        by_bus = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
        for options, visible, held in [
            ([], by_bus, ["aa"]),
            ([], by_bus | {"CUDA_VISIBLE_DEVICES": "1,0"}, ["bb"]),
            ([], {}, ["aa", "bb"]),  # CUDA puts the fastest first, and only it knows which.
            ([], {"CUDA_VISIBLE_DEVICES": "GPU-b"}, ["bb"]),
            ([], {"CUDA_VISIBLE_DEVICES": "MIG-c"}, ["cc"]),
            ([], {"CUDA_VISIBLE_DEVICES": ""}, []),
            (["--format", "nvbench"], by_bus, ["aa", "bb"]),
            (["--format", "nvbench"], by_bus | {"CUDA_VISIBLE_DEVICES": "1"}, ["bb"]),
        ]:
            self.check("--gpu", *options, "--", "sh", "-c", LIST_LOCKS, **path, **visible)
            listed = (self.folder / "held").read_text()
            self.assertEqual(re.findall(r"(?:gpu|mig)-(.*)-\w+\.lock", listed), held, visible)

    def test_two_runs_never_share_a_gpu_whatever_its_number_is_in_each(self):
        command = ["sh", "-c", LIST_LOCKS + '; "$@"', "sh", *self.script([line("a")])[1:]]
        work = ["check", "--gpu", "--baselines", "b", "--suite", "s", "--", *command]
        host = self.program("nvidia-smi", "0, GPU-aa, NVIDIA H200\n1, GPU-bb, NVIDIA H200")
        self.tool(*work, expect=77, **host, CUDA_VISIBLE_DEVICES=1)
        with next((self.folder / "locks").iterdir()).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.tool(*work, expect=77, **host)
            container = self.program("nvidia-smi", "0, GPU-bb, NVIDIA H200")
            before = self.attempts()
            run = subprocess.Popen(
                [paceline(), *work],
                cwd=self.folder,
                env=self.environment(**container),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
            self.assertIn(
                "Waiting for another Paceline run to finish with GPU-bb", run.stderr.readline()
            )
            self.assertEqual(self.attempts(), before)
        run.communicate()
        self.assertEqual(run.returncode, 77)
        self.assertIn("gpu-bb", (self.folder / "held").read_text())


if __name__ == "__main__":
    main()
