"""LAUNCHER srun, on a real one-node Slurm."""

import os
import shutil
import sys
from pathlib import Path

from project import SUITE, Project
from support import main


class Slurm(Project):
    def test_a_suite_is_recorded_and_judged_through_srun(self):
        note = """sh -c [[echo $SLURM_JOB_ID >> jobs && exec "$@"]] sh"""
        self.write(SUITE.replace("HOST", f"HOST LAUNCHER srun --ntasks=1 {note}"))
        self.catches_a_slowdown()
        self.assertEqual(len(set((self.build / "jobs").read_text().split())), 7 + 1 + 3)

    def test_a_time_out_leaves_no_job(self):
        self.write("paceline_add_command(s COMMAND sleep 300 TIMEOUT 3 LAUNCHER srun)")
        self.configure()
        self.assertIn("timed out", self.ctest("-L", "perf", expect=8).text)
        self.assertEqual(
            self.execute("squeue", "--noheader", "--states=PENDING,RUNNING", expect=0).text, ""
        )


if __name__ == "__main__":
    if "paceline-slurm-" in os.environ.get("SLURM_CONF", ""):
        main()
    if os.getuid() != 0 or not shutil.which("slurmctld"):
        print("Skipped: needs root, and the packages slurmctld, slurmd, slurm-client and munge")
        sys.exit(77)
    script = str(Path(__file__).with_name("one_node.sh"))
    os.execv(script, [script, sys.executable, __file__])
