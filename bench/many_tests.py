#!/usr/bin/env python3
"""Stands in for a GoogleTest program of TESTS tests that take no time, so only Paceline's is left."""

import json
import os
import sys
from pathlib import Path


def main() -> None:
    if "--gtest_list_tests" in sys.argv:
        tests = [{"name": f"Test{i}"} for i in range(int(os.environ["TESTS"]))]
        listing = {"testsuites": [{"name": "Many", "testsuite": tests}]}
        Path(sys.argv[-1].removeprefix("--gtest_output=json:")).write_text(json.dumps(listing))
        return
    samples = {"gpu_us": [20] * 30, "wall_us": [30] * 30}
    with open(os.environ["PACELINE_OUTPUT"], "a") as output:
        for name in Path(os.environ["PACELINE_CASES"]).read_text().splitlines():
            line = {"case": name, "device": {"name": "GPU"}, "timer": "cupti"} | samples
            output.write(json.dumps(line) + "\n")


if __name__ == "__main__":
    main()
