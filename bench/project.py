"""A CMake project that registers a program which is built already, as a user's project would."""

import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]


def register(folder: Path, build: Path, suite: str, program: Path, options: str = "") -> Path:
    """Configures such a project in `folder`, with the tool of `build`. Returns its build folder."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.25)
project(bench NONE)
enable_testing()
add_executable(Paceline::tool IMPORTED)
set_property(TARGET Paceline::tool PROPERTY IMPORTED_LOCATION "{build}/bin/paceline")
add_executable(program IMPORTED)
set_property(TARGET program PROPERTY IMPORTED_LOCATION "{program}")
set_property(GLOBAL PROPERTY PACELINE_UPDATE_SCRIPT "{SOURCE}/tools/update_baselines")
include("{SOURCE}/cmake/Paceline.cmake")
paceline_add_tests({suite} TARGET program {options})
""")
    configure = ["cmake", "-S", str(folder), "-B", str(folder / "build")]
    subprocess.run([*configure, "-DCMAKE_BUILD_TYPE=Release"], stdout=subprocess.PIPE, check=True)
    return folder / "build"
