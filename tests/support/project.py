"""Small real CMake projects, outside the checkout."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path

from support import BUILD, COMPILER_CACHE, SOURCE, Scratch

CMAKE = Path(os.environ.get("TEST_CMAKE", shutil.which("cmake")))

# Real work would make these tests depend on the machine's mood. So the "library" advances a clock
# of its own, which the test program's clock_gettime reads. Everything else is as for a user.
LIBRARY = r"""
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
static long long now_ns = 0;
static long long read_ns = 0;
void work(int units) { now_ns += 1000LL * units * COST; }
extern "C" int clock_gettime(clockid_t, timespec* time) noexcept {
  if (now_ns == read_ns) now_ns += 100;  // The canary really works until enough have passed.
  read_ns = now_ns;
  *time = {static_cast<time_t>(now_ns / 1000000000), static_cast<long>(now_ns % 1000000000)};
  return 0;
}
"""
TESTS = """
#include <paceline/paceline.hpp>
void work(int units);
PACELINE_TEST(Work, Small) { paceline::host().samples(5).measure([] { work(1); }); }
"""
OWN_MAIN = """
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  paceline::init();
  return RUN_ALL_TESTS();
}
"""
# A parent's flags. Projects that compile Paceline share its objects if they also put it in PLACE.
STRICT = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"
PLACE = "third party/paceline"
SUITE = "add_library(work OBJECT work.cpp)\npaceline_add_tests(s HOST SOURCES perf.cpp LIBRARIES work)\n"


def cuobjdump():
    """The one that this build found. Skips the test without it, or without nvcc."""
    found = re.search(
        "^cuobjdump=(.*)", next(BUILD.glob("paceline/suites/*/products")).read_text(), re.M
    )
    path = shutil.which(found[1])
    if not path or not shutil.which("nvcc"):
        raise unittest.SkipTest("nvcc or cuobjdump is not installed")
    return path


class Project(Scratch):
    cmake = CMAKE
    config = ()

    def setUp(self):
        super().setUp()
        self.build = self.folder / "build dir"
        self.prefix = self.folder / "moved here"
        self.execute(CMAKE, "--install", BUILD, "--prefix", self.folder / "installed", expect=0)
        (self.folder / "installed").rename(self.prefix)

    def environment(self, **more):
        # Most projects compile the same sources. ccache sees that, as they lie alike in each folder.
        return super().environment(**COMPILER_CACHE | {"CCACHE_BASEDIR": self.folder} | more)

    def needs_cmake(self, *version):
        found = re.search(r"(\d+)\.(\d+)", self.execute(self.cmake, "--version").text)
        if tuple(map(int, found.groups())) < version:
            self.skipTest(f"CMake {found[0]} lacks this")

    def write(
        self,
        body,
        *,
        get="find_package(Paceline REQUIRED)",
        tests=TESTS,
        testing="enable_testing()",
        languages="CXX",
    ):
        head = f"cmake_minimum_required(VERSION 3.25)\nproject(user LANGUAGES {languages})\n{testing}\n{get}\n"
        (self.folder / "CMakeLists.txt").write_text(head + body)
        (self.folder / "perf.cpp").write_text(tests)
        self.set_cost(100)

    def set_cost(self, microseconds):
        (self.folder / "work.cpp").write_text(LIBRARY.replace("COST", str(microseconds)))

    def configure(self, *options, expect=0):
        generator = [] if "-G" in options else ["-G", "Ninja"]
        run = self.execute(
            self.cmake,
            "-S",
            ".",
            "-B",
            self.build,
            "-DCMAKE_BUILD_TYPE=Release",
            f"-DCMAKE_PREFIX_PATH={self.prefix}",
            *generator,
            *options,
            expect=expect,
        )
        run.text = " ".join(run.text.split())  # CMake wraps its messages.
        return run

    def make(self, *options):
        return self.execute(
            self.cmake,
            "--build",
            self.build,
            "--parallel",
            os.cpu_count(),
            "--config",
            "Release",
            *options,
            expect=0,
        )

    def ctest(self, *options, **more):
        return self.execute(
            self.cmake.with_name("ctest"),
            "--test-dir",
            self.build,
            "--output-on-failure",
            *self.config,
            *options,
            report=self.build / "paceline/summary.json",
            **more,
        )

    def entries(self):
        listing = self.execute(
            self.cmake.with_name("ctest"), "--show-only=json-v1", *self.config, cwd=self.build
        ).text
        return {
            test["name"]: {each["name"]: each["value"] for each in test["properties"]}
            for test in json.loads(listing)["tests"]
        }

    def update_baselines(self, *options, expect=0):
        return self.execute(self.build / "update_baselines", *options, expect=expect)

    def catches_a_slowdown(self, *options):
        self.configure(*options)
        self.update_baselines()
        self.assertEqual(
            self.ctest("-L", "perf", expect=0, PACELINE_STRICT=1).verdicts, {"Work.Small": "pass"}
        )
        self.set_cost(120)
        self.make()
        run = self.ctest("-L", "perf", expect=8)
        self.assertEqual((run.verdicts, run.report["exit_code"]), ({"Work.Small": "regressed"}, 1))
        self.assertIn("(+20.0%, limit +10.0%)", run.text)

    def copy_of_paceline(self, place=PLACE):
        copy = self.folder / place
        copy.mkdir(parents=True)
        for part in ("cmake", "harness", "tools"):
            shutil.copytree(SOURCE / part, copy / part)
        shutil.copy(SOURCE / "CMakeLists.txt", copy)
        return copy
