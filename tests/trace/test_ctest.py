"""A C++ library's CTest tests, traced."""

import os
import shutil
from pathlib import Path

from support import BUILD, SOURCE, main
from traced import DRIVER, Traced

CMAKE = os.environ.get("TEST_CMAKE", "cmake")
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(lib CXX)
enable_testing()
include_directories(src "${STAND_IN}")
link_libraries("${DRIVER}")
add_library(lib src/lib.cpp)
add_subdirectory(tests)
"""
ENTRIES = """
add_executable(ops ops_test.cpp)
target_link_libraries(ops lib)
add_test(NAME Ops.Norm COMMAND ops Norm)
add_test(NAME Ops.Scan COMMAND sh -c "exec env A=1 \\"$<TARGET_FILE:ops>\\" Scan")
add_test(NAME "Ops.Norm <twice> & \\"more\\"" COMMAND ops Norm)
add_test(NAME Ops.Skips COMMAND ops Skips)
add_test(NAME set_up COMMAND "${CMAKE_COMMAND}" -E touch ready)
add_test(NAME tear_down COMMAND "${CMAKE_COMMAND}" -E rm ready)
set_tests_properties("Ops.Norm <twice> & \\"more\\"" PROPERTIES ENVIRONMENT TWICE=1)
set_tests_properties(Ops.Skips PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(set_up PROPERTIES FIXTURES_SETUP data)
set_tests_properties(tear_down PROPERTIES FIXTURES_CLEANUP data)
set_tests_properties(Ops.Scan PROPERTIES FIXTURES_REQUIRED data)
"""
HEADER = """
#include <stand_in.h>
namespace lib {
int norm();
inline void scan() { gpu_launch("_ZN3lib11scan_kernelEv", 50, 256, 0, 1); }
}
"""
LIBRARY = """
#include "lib.hpp"
int lib::norm() {
  gpu_launch("norm_kernel", 100, 256, 0, 1);
  return 0;
}
"""
TESTS = """
#include <cstdlib>
#include <fstream>
#include <string>
#include "lib.hpp"
#define INSTANTIATE_TEST_SUITE_P(...)
#define TEST(suite, name) [[gnu::noinline]] int name()
TEST(Ops, Norm) {
  gpu_upload(100, 1);
  for (int i = std::getenv("TWICE") ? 2 : 1; i > 0; --i) lib::norm();
  return 0;
}
TEST(Ops, Scan) {
  gpu_upload(100, 1);
  lib::scan();
  return !std::ifstream("ready");
}
int main(int, char** argv) {
  const std::string name = argv[1];
  return name == "Norm" ? Norm() : name == "Scan" ? Scan() : 77;
}
"""
TWICE = 'Ops.Norm <twice> & "more"'


class Library(Traced):
    def setUp(self):
        super().setUp()
        self.write("CMakeLists.txt", PROJECT)
        self.write("src/lib.hpp", HEADER)
        self.write("src/lib.cpp", LIBRARY)
        self.write("tests/CMakeLists.txt", ENTRIES)
        self.write("tests/ops_test.cpp", TESTS)
        self.cmake = shutil.which(CMAKE)

    @property
    def ctest(self):
        return Path(self.cmake).with_name("ctest")

    def configure(self, *options, build_type="Release", build="build", source="."):
        self.execute(
            *[self.cmake, "-S", source, "-B", build, "-GNinja", f"-DCMAKE_BUILD_TYPE={build_type}"],
            *[f"-DSTAND_IN={SOURCE}/tests/stand_in", f"-DDRIVER={DRIVER}", *options],
            expect=0,
        )
        self.make(build)

    def make(self, build="build"):
        self.execute(self.cmake, "--build", build, expect=0)

    def traced(self, *arguments):
        return ["--trace", "--", self.ctest, "--test-dir", "build", *arguments]

    def check_after(self, name, old, new, expect):
        self.edit(name, old, new)
        self.make()
        return self.check("--strict", *self.traced("-j4"), expect=expect)

    def add_wait(self, expect=1):
        """A tail call, which leaves no frame of the library on the stack."""
        return self.check_after("src/lib.cpp", "return 0", "return gpu_wait()", expect)


class UnderCtest(Library):
    def test_entries_keep_their_environments_fixtures_and_skips(self):
        for cmake in filter(None, [self.cmake, os.environ.get("TEST_CMAKE_4")]):
            with self.subTest(cmake):
                self.cmake = cmake
                shutil.rmtree(self.folder / "build", ignore_errors=True)
                self.file.unlink(missing_ok=True)
                self.configure("-DBUILD_SHARED_LIBS=ON")
                run = self.update(
                    *self.traced("-j4", "--output-junit", "own.xml", "-O", "own.log"), expect=0
                )
                self.assertIn("100% tests passed", run.text)
                self.assertEqual(
                    list(self.stored()["cases"]), ["Ops.Norm", TWICE, "kernel:norm_kernel"]
                )
                self.assertEqual(self.values("Ops.Norm")["kernel_launches"], 1)
                self.assertEqual(self.values(TWICE)["kernel_launches"], 2)
                self.assertNotIn("copies", self.values(TWICE))
                for kept in ["own.xml", "Testing/Temporary/LastTest.log"]:
                    self.assertIn("Ops.Scan", (self.folder / "build" / kept).read_text())
                self.assertNotIn("Disabled", (self.folder / "own.log").read_text())
                self.check("--strict", *self.traced("--schedule-random", "-R", "twice"), expect=0)
                self.write(
                    "CMakePresets.json",
                    '{"version": 3, "configurePresets": [{"name": "p", "binaryDir": "build"}],'
                    '"testPresets": [{"name": "p", "configurePreset": "p"}]}',
                )
                run = self.check("--trace", "--", self.ctest, "--preset", "p")
                if self.cmake == os.environ.get("TEST_CMAKE_4") or run.code == 0:
                    self.assertEqual(run.verdicts[TWICE], "pass")
                else:
                    self.assertIn("Use a newer CMake", run.text)

    def test_a_shared_library_is_known_by_its_file(self):
        self.configure("-DBUILD_SHARED_LIBS=ON")
        self.update(*self.traced(), expect=0)
        (line,) = self.findings(self.add_wait())
        self.assertRegex(line, "lib::norm: the host waits .*, in 2 tests")

    def test_debug_information_finds_inlined_code(self):
        self.configure(build_type="RelWithDebInfo")
        self.update(*self.traced(), expect=0)
        self.assertNotIn("copies", self.values("Ops.Scan"))
        run = self.check_after("src/lib.hpp", "scan() {", "scan() { gpu_fill(1);", 1)
        self.assertIn("fills 0 -> 1; from cuMemsetD8Async in lib::scan (lib.hpp:5)", run.text)

    def test_work_in_a_shared_helper_names_the_function_that_now_asks_for_it(self):
        helper = "inline void clear() { gpu_fill(1); }\ninline void other() { clear(); }\n"
        self.edit("src/lib.hpp", "inline void scan() {", helper + "inline void scan() { clear();")
        self.edit("tests/ops_test.cpp", "  lib::scan();", "  lib::other(); lib::scan();")
        self.configure(build_type="RelWithDebInfo")
        self.update(*self.traced(), expect=0)
        run = self.check_after("src/lib.hpp", "scan() {", "scan() { clear();", 1)
        self.assertIn(
            "3; from cuMemsetD8Async in lib::clear (lib.hpp:5) under lib::scan\n", run.text
        )

    def test_a_namespace_finds_functions_and_kernels(self):
        self.configure()
        self.update("--source", "lib", *self.traced(), expect=0)
        for name in ["Ops.Norm", "Ops.Scan"]:
            self.assertEqual(self.values(name)["kernel_launches"], 1)
            self.assertNotIn("copies", self.values(name))

    def test_a_stripped_test_is_held_whole_while_its_own_source_is_the_same(self):
        self.configure("-DCMAKE_EXE_LINKER_FLAGS=-s")
        self.update(*self.traced(), expect=0)
        self.assertEqual(self.values("Ops.Scan")["copies"], 1)
        run = self.check_after(
            "tests/ops_test.cpp", "  lib::scan();", "  gpu_fill(1); lib::scan();", 0
        )
        self.assertEqual((run.verdicts["Ops.Scan"], run.verdicts["Ops.Norm"]), ("changed", "pass"))
        self.assertIn("In 3 tests, the library's work could not be told from the test's", run.text)
        self.edit(
            "tests/ops_test.cpp",
            "TEST(Ops, Norm) {",
            "TEST(A, B) { return 0; }\n// So.\nTEST(Ops,Norm)\n{",
        )
        self.append("tests/ops_test.cpp", 'INSTANTIATE_TEST_SUITE_P(All, Other, Values(1, "b"))\n')
        self.assertEqual(self.add_wait().verdicts["Ops.Norm"], "regressed")

    def test_tests_in_an_included_file_have_a_source_each(self):
        (self.folder / "tests/ops_test.cpp").rename(self.folder / "tests/ops.inc")
        (self.folder / "tests/ops_test.cpp").write_text('#include "ops.inc"\n')
        self.configure()
        self.update(*self.traced(), expect=0)
        self.edit("tests/ops.inc", "  lib::scan();", "  lib::scan();\n  gpu_fill(1);")
        self.assertEqual(self.add_wait().verdicts["Ops.Norm"], "regressed")

    def test_a_spill_is_not_hidden_by_another_instance_of_a_long_template(self):
        def launch(functor, local_bytes):
            name = functor * 100
            return f'gpu_launch("_Z4eachI100{name}EvT_", 10, 256, {local_bytes}, 1);'

        self.edit("src/lib.cpp", "return 0;", launch("a", 64) + launch("b", 0) + "return 0;")
        self.configure()
        self.update(*self.traced(), expect=0)
        run = self.check_after("src/lib.cpp", launch("b", 0), launch("b", 32), 1)
        self.assertIn("lib::norm: a kernel spills more", run.text)

    def test_a_kernels_case_keeps_its_block_for_kernel_checks(self):
        self.edit("src/lib.cpp", "return 0;", 'gpu_launch("wide", 10, 992, 0, 1); return 0;')
        self.configure()
        self.update(*self.traced(), expect=0)
        (file,) = self.baselines.glob("*/s.json")
        self.assertEqual(file.read_text().count('"block": 992'), 1)

    def test_an_entry_that_fails_fails_the_run(self):
        self.configure()
        self.update(*self.traced(), expect=0)
        run = self.check_after("tests/ops_test.cpp", '"ready"', '"other"', 2)
        self.assertEqual((run.verdicts["Ops.Scan"], run.verdicts["Ops.Norm"]), ("error", "pass"))
        (self.folder / "build/tests/ops").unlink()
        self.assertEqual(self.check(*self.traced(), expect=2).verdicts["Ops.Norm"], "error")
        self.assertIn(
            "counts one run", self.check(*self.traced("--repeat", "until-fail:2"), expect=2).text
        )
        self.assertIn("is no CMake build", self.check("--trace", "--", self.ctest, expect=2).text)


class Registered(Library):
    def setUp(self):
        super().setUp()
        self.execute(self.cmake, "--install", BUILD, "--prefix", "prefix", expect=0)
        self.append(
            "CMakeLists.txt",
            'find_package(Paceline REQUIRED)\npaceline_add_trace(s EXCLUDE "twice|[;]")\n',
        )
        self.options = [f"-DCMAKE_PREFIX_PATH={self.folder}/prefix", "-DBUILD_SHARED_LIBS=ON"]
        self.configure(*self.options)

    def perf(self, expect, **environment):
        return self.execute(
            self.ctest, "--test-dir", "build", "-L", "perf", expect=expect, **environment
        )

    def test_ctest_and_the_update_script_include_it(self):
        self.assertIn("Nothing was compared", self.perf(8, CI="true").text)
        self.execute("build/update_baselines", expect=0)
        self.assertEqual(list(self.stored()["cases"]), ["Ops.Norm", "kernel:norm_kernel"])
        self.assertIn("2 pass, 2 skipped", self.perf(0, CI="true").text)
        self.check("--strict", *self.traced(), expect=0)  # Its own entry is among those.
        self.edit("src/lib.cpp", "return 0", "return gpu_wait()")
        self.make()
        run = self.perf(8)
        self.assertEqual(len(self.findings(run)), 1)
        self.follow(run, "If this is intended")
        self.perf(0, CI="true")

    def test_a_reference_build_judges_without_a_baseline(self):
        shutil.copytree(
            self.folder, self.folder / "old", ignore=shutil.ignore_patterns("build", "prefix")
        )
        self.git("init", "-q", "old")
        self.configure(*self.options, source="old", build="reference")
        check = ["check", "--strict", "--test-dir", "build", "--reference", "reference"]
        self.assertIn("2 pass, 2 skipped", self.tool(*check, expect=0).text)
        self.edit("src/lib.cpp", "return 0", "return gpu_wait()")
        self.make()
        self.assertIn("REGRESSED  lib::norm: the host waits", self.tool(*check, expect=1).text)


if __name__ == "__main__":
    main()
