#[[
Registers tests that measure with Paceline. Each becomes a CTest entry <suite>.<test>,
labelled `perf`, that runs alone.

  paceline_add_tests(<suite> {SOURCES <file>... [LIBRARIES <target>...] | TARGET <executable>}
                     [FRAMEWORK googletest|catch2|none]
                     [HOST] [ISOLATED | ONE_PROCESS] [ARGS <arg>...]
                     [BASELINES <dir>] [TOLERANCE <percent>] [IGNORE <gauge>...]
                     [LABELS <label>...] [TIMEOUT <seconds>] [ENVIRONMENT <name=value>...]
                     [WORKING_DIRECTORY <dir>] [LAUNCHER <command>...])

SOURCES            Makes the executable target <suite>, with Paceline's main.
LIBRARIES          What else it links.
TARGET             An executable that exists, and links one of Paceline's targets for its framework.
FRAMEWORK          What the tests are written in. The default is googletest.
HOST               The suite needs no GPU.
ISOLATED           Every test gets processes of its own. Else only one that does not pass does.
ONE_PROCESS        One entry, <suite>, for all its tests.
ARGS               Arguments for the executable.
BASELINES          The baselines folder. The default is baselines/ in the calling project.
TOLERANCE          How much slower a case may be, unless it says itself.
IGNORE             Gauges that are reported, and not gated, such as waits.
LABELS             More CTest labels.
TIMEOUT            The limit for each test in a process. The default is 600.
ENVIRONMENT        Variables for the executable.
WORKING_DIRECTORY  Where it runs. The default is the current binary folder.
LAUNCHER           A command to put before it, such as srun.
#]]
function(paceline_add_tests suite)
  _paceline_parse_arguments(paceline_add_tests "ISOLATED;ONE_PROCESS" "TARGET;FRAMEWORK" "SOURCES;LIBRARIES;ARGS")
  if(NOT DEFINED arg_FRAMEWORK)
    set(arg_FRAMEWORK googletest)
  elseif(NOT arg_FRAMEWORK MATCHES "^(googletest|catch2|none)$")
    _paceline_fail("FRAMEWORK is googletest, catch2 or none, and not ${arg_FRAMEWORK}.")
  endif()
  _paceline_add_adapters()
  if(arg_ISOLATED AND arg_ONE_PROCESS)
    _paceline_fail("ISOLATED and ONE_PROCESS ask for opposites. Keep one.")
  endif()
  if(DEFINED arg_TARGET AND (DEFINED arg_SOURCES OR DEFINED arg_LIBRARIES))
    _paceline_fail("TARGET goes with neither SOURCES nor LIBRARIES. Set them on the target itself.")
  elseif(DEFINED arg_TARGET)
    _paceline_is_executable("${arg_TARGET}" is_executable)
    if(NOT is_executable)
      _paceline_fail("TARGET ${arg_TARGET} is not an executable target. Call add_executable first.")
    endif()
  elseif(DEFINED arg_SOURCES)
    _paceline_add_executable()
    set(arg_TARGET "${suite}")
  else()
    _paceline_fail("give SOURCES <file>... or TARGET <executable>.")
  endif()

  set(
    facts
    "format=paceline\nframework=${arg_FRAMEWORK}\none_process=${arg_ONE_PROCESS}\nisolated=${arg_ISOLATED}\n"
  )
  _paceline_register("${arg_TARGET}" "" arg_ARGS "${facts}")
endfunction()

function(_paceline_add_executable)
  if(NOT TARGET Paceline::main)
    _paceline_fail("Paceline is written in C++. Add CXX to project(), or call enable_language(CXX).")
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(arg_SOURCES MATCHES "\\.cu(;|$)" AND NOT "CUDA" IN_LIST languages)
    _paceline_fail("a .cu file needs the CUDA language. Add CUDA to project(), or call enable_language(CUDA).")
  endif()
  add_executable(${suite} ${arg_SOURCES})
  set(main_of_googletest main)
  set(main_of_catch2 catch2_main)
  set(main_of_none none)
  target_link_libraries(${suite} PRIVATE ${arg_LIBRARIES} Paceline::${main_of_${arg_FRAMEWORK}})
  target_compile_definitions(${suite} PRIVATE "PACELINE_SUITE_NEEDS_GPU=$<NOT:$<BOOL:${arg_HOST}>>")
  if("CUDA" IN_LIST languages)
    target_compile_features(${suite} PRIVATE cuda_std_17)
    target_compile_options(
      ${suite}
      PRIVATE "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>"
    )
  endif()
endfunction()
