"""Verbs and options that ask about the machine, here a scripted one."""

import json
import os
import shutil
import subprocess

from support import CANARIES, Scratch, line, main, paceline

EXCLUSIVE = 'mkdir "busy$CUDA_VISIBLE_DEVICES" || exit 9; sleep 0.05; "$@"; rmdir "busy$CUDA_VISIBLE_DEVICES"'


class Machine(Scratch):
    def program(self, name, output):
        path = self.folder / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\ncat <<'END'\n{output}\nEND\n")
        path.chmod(0o755)
        return {"PATH": f"{path.parent}:{os.environ['PATH']}"}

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
        self.tool("resources", expect=2, **path, CUDA_VISIBLE_DEVICES="-1")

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

    def test_two_runs_never_share_a_gpu(self):
        command = [
            paceline(),
            "check",
            "--gpu",
            "--baselines",
            "b",
            "--suite",
            "s",
            "--",
            "sh",
            "-c",
            EXCLUSIVE,
            "sh",
            *self.script([line("a")])[1:],
        ]
        runs = [
            subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.environment(CUDA_VISIBLE_DEVICES=i % 2),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            for i in range(8)
        ]
        self.assertEqual([run.wait() for run in runs], [77] * 8)


if __name__ == "__main__":
    main()
