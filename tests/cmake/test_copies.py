"""A build that was copied or moved runs its own programs, or none."""

import shutil

from project import SUITE, Project
from support import STAND_IN, line, main


class Copies(Project):
    def copy_then_slow_the_original(self, suite):
        self.write(suite)
        self.configure()
        self.update_baselines()
        shutil.copytree(self.build, self.folder / "before", symlinks=True)
        self.set_cost(120)
        self.make()

    def test_a_copy_runs_its_own_program_and_libraries(self):
        self.copy_then_slow_the_original(SUITE.replace("OBJECT", "SHARED"))
        self.assertIn("1.2000", self.tool("compare", "before", self.build, expect=1).text)
        self.tool("check", "--test-dir", "before", expect=0)
        original, self.build = self.build, self.folder / "before"
        self.assertEqual(self.ctest("-L", "perf", expect=0).verdicts, {"Work.Small": "pass"})
        self.assertIn("copied or moved", self.update_baselines(expect=2).text)
        shutil.rmtree(original)
        self.assertNotEqual(self.ctest("-L", "perf").code, 0)
        self.tool("check", "--test-dir", "before", expect=0)

    def test_a_library_outside_the_build_is_refused(self):
        outside = "set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/lib)\n"
        self.copy_then_slow_the_original(outside + SUITE.replace("OBJECT", "SHARED"))
        self.assertIn("libwork.so", self.tool("compare", "before", self.build, expect=2).text)

    def test_a_program_outside_the_build_is_refused(self):
        outside = "set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/bin)\n"
        self.copy_then_slow_the_original(outside + SUITE)
        self.assertIn("is a copy of", self.tool("check", "--test-dir", "before", expect=2).text)
        first, self.build = self.build, self.folder / "second"
        self.configure()
        self.assertIn("both builds run", self.tool("compare", first, "second", expect=2).text)

    def test_a_script_that_names_the_original_is_refused(self):
        self.write(
            'file(WRITE "${PROJECT_BINARY_DIR}/run.sh" "exec \'${PROJECT_BINARY_DIR}/program\'")\n'
            'paceline_add_command(s COMMAND sh "${PROJECT_BINARY_DIR}/run.sh")'
        )
        self.configure()
        shutil.copytree(self.build, self.folder / "copy")
        self.assertIn("run.sh", self.tool("check", "--test-dir", "copy", expect=2).text)

    def test_a_copied_checkout_has_its_own_baselines(self):
        self.write(f'paceline_add_command(s COMMAND "{STAND_IN}" "{self.script([line("a")])[2]}")')
        self.configure()
        for part in (self.build.name, "script"):
            shutil.copytree(self.folder / part, self.folder / "copy" / part)
        shutil.copy(self.folder / "CMakeLists.txt", self.folder / "copy")
        self.tool("update", "--test-dir", self.folder / "copy" / self.build.name, expect=0)
        self.assertEqual(
            [self.file.exists(), (self.folder / "copy/baselines").exists()], [False, True]
        )

    def test_a_linked_baselines_folder_is_one_folder(self):
        self.baselines.mkdir()
        (self.folder / "link").symlink_to("baselines")
        command = f'COMMAND "{STAND_IN}" "{self.script([line("a")])[2]}"'
        self.write(
            f"paceline_add_command(s {command} BASELINES link)\npaceline_add_command(t {command})"
        )
        self.configure()
        self.update_baselines()
        self.assertEqual(
            len(self.ctest("-R", "^t$", expect=0, PACELINE_STRICT=1).report["cases"]), 1
        )
        self.tool("rename", "--test-dir", self.build, "s.a", "s.b", expect=0)
        self.assertEqual(list(self.stored()["cases"]), ["b"])


if __name__ == "__main__":
    main()
