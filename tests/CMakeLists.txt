find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

function(add_script_test file label)
  cmake_path(GET file STEM name)
  string(REGEX REPLACE "^test_" "" name "${name}")
  add_test(
    NAME ${label}.${name}
    ${ARGN}
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/${file}"
  )
  set_tests_properties(
    ${label}.${name}
    PROPERTIES
      LABELS ${label}
      SKIP_RETURN_CODE 77
      ENVIRONMENT
        "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support;PYTHONDONTWRITEBYTECODE=1;TEST_BUILD=${PROJECT_BINARY_DIR};TEST_CMAKE=${CMAKE_COMMAND}"
  )
endfunction()

option(PACELINE_FUZZ "Also build the libFuzzer targets; needs Clang" OFF)
if(PACELINE_FUZZ)
  add_subdirectory(fuzz)
endif()

add_executable(
  unit_tests
  unit/code_test.cpp
  unit/effects_test.cpp
  unit/explain_test.cpp
  unit/gauges_test.cpp
  unit/history_test.cpp
  unit/json_test.cpp
  unit/judge_test.cpp
  unit/kernel_name_test.cpp
  unit/kernel_times_test.cpp
  unit/known_stacks_test.cpp
  unit/machine_test.cpp
  unit/pairs_test.cpp
  unit/property_test.cpp
  unit/run_test.cpp
  unit/sampler_test.cpp
  unit/simulated_cards_test.cpp
  unit/steps_test.cpp
  unit/text_test.cpp
  unit/trace_test.cpp
  unit/progress_test.cpp
  unit/test_sources_test.cpp
  unit/traced_test.cpp
  unit/update_test.cpp
  unit/usage_test.cpp
  ../harness/tracer/known_stacks.cpp
)
_paceline_set_up_target(unit_tests)
target_compile_options(unit_tests PRIVATE -O0)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 6)
target_link_libraries(
  unit_tests
  PRIVATE paceline_measure paceline_report paceline_run GTest::gtest_main
)
# Of each template the linker keeps the first copy. With the tests' unoptimized ones, the libraries
# would be three times as slow.
foreach(
  library
  base
  model
  judge
  baseline
  history
)
  target_link_options(unit_tests PRIVATE $<TARGET_OBJECTS:paceline_${library}>)
endforeach()
target_compile_definitions(unit_tests PRIVATE "TEST_DATA=\"${CMAKE_CURRENT_SOURCE_DIR}/unit/data\"")
add_test(NAME unit COMMAND unit_tests)
set_tests_properties(unit PROPERTIES LABELS unit)

add_executable(host_cases tool/host_cases.cpp)
target_link_libraries(host_cases PRIVATE Paceline::main)
add_executable(set_up_cases tool/set_up_cases.cpp)
target_link_libraries(set_up_cases PRIVATE Paceline::main)
# What the tests labelled `unit` and `tool` run.
add_custom_target(quick_tests)
add_dependencies(
  quick_tests
  unit_tests
  host_cases
  set_up_cases
  paceline_tool
  paceline_probe
)
find_package(benchmark CONFIG QUIET)
if(benchmark_FOUND)
  add_executable(google_benchmark_cases tool/google_benchmark_cases.cpp)
  target_link_libraries(google_benchmark_cases PRIVATE benchmark::benchmark_main)
  add_dependencies(quick_tests google_benchmark_cases)
endif()

foreach(
  name
  busy_host
  check
  checkouts
  files
  foreign
  consent
  gauges
  green
  harness
  history
  laws
  lifecycle
  machine
  merges
  printing
  reports
  sweeps
  unjudged
)
  add_script_test(tool/test_${name}.py tool)
endforeach()
add_script_test(browser/test_history_page.py browser)
add_script_test(docs/test_docs.py docs)
add_script_test(release/test_release.py release)
foreach(
  name
  ctest
  compare
  copies
  embedding
  example
  frameworks
  kernels
  reference
  sharing
)
  add_script_test(cmake/test_${name}.py cmake)
endforeach()
add_test(
  NAME replay
  COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/bench/replay.py" $<TARGET_FILE:Paceline::tool>
)

# These take minutes, or programs that few machines have. `ctest -C Full` and `-C Slurm` add them.
add_script_test(cmake/test_toolchains.py cmake CONFIGURATIONS Full)
add_script_test(python/test_package.py python CONFIGURATIONS Full)
add_script_test(slurm/test_slurm.py slurm CONFIGURATIONS Slurm)

if(paceline_has_cuda)
  set(cubin "${CMAKE_CURRENT_BINARY_DIR}/launchers.cubin")
  add_custom_command(
    OUTPUT "${cubin}"
    COMMAND
      "${CMAKE_CUDA_COMPILER}" -cubin -rdc=true -arch=sm_90 -o "${cubin}"
      "${CMAKE_CURRENT_SOURCE_DIR}/unit/data/launchers.cu"
    DEPENDS unit/data/launchers.cu
    VERBATIM
  )
  add_custom_command(
    OUTPUT "${cubin}.whole"
    COMMAND
      "${CMAKE_CUDA_COMPILER}" -cubin -arch=sm_90 -o "${cubin}.whole"
      "${CMAKE_CURRENT_SOURCE_DIR}/unit/data/launchers.cu"
    DEPENDS unit/data/launchers.cu
    VERBATIM
  )
  target_sources(unit_tests PRIVATE "${cubin}" "${cubin}.whole")
  target_compile_definitions(unit_tests PRIVATE "TEST_CUBIN=\"${cubin}\"")
  target_include_directories(unit_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(TARGET paceline_tracer)
  add_library(stand_in_driver SHARED stand_in/cupti.cpp stand_in/driver.cpp stand_in/stand_in.cpp)
  _paceline_set_up_target(stand_in_driver)
  target_include_directories(
    stand_in_driver
    SYSTEM
    PRIVATE ${CUDAToolkit_INCLUDE_DIRS} "${PACELINE_CUPTI_INCLUDE_DIR}"
  )
  set_target_properties(
    stand_in_driver
    PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY stand_in UNITY_BUILD OFF
  )
  add_executable(stand_in_cases stand_in/cases.cpp)
  target_link_libraries(stand_in_cases PRIVATE Paceline::main stand_in_driver)
  add_script_test(stand_in/test_measure.py stand_in)
  foreach(name ctest pytest silence)
    add_script_test(trace/test_${name}.py trace)
  endforeach()
endif()
if(paceline_has_cuda AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.3)
  add_executable(gpu_cases gpu/cases.cu)
  target_link_libraries(gpu_cases PRIVATE Paceline::main device_support)
  target_compile_options(gpu_cases PRIVATE --extended-lambda)
  set_target_properties(
    gpu_cases
    PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES "80;90;90-virtual"
  )
  # Without separate compilation, as most projects build.
  add_executable(
    gpu_timer_cases
    gpu/timer_cases.cu
    gpu/memory_cases.cu
    gpu/code_cases.cu
    gpu/harm_cases.cu
    gpu/wait_cases.cu
  )
  target_link_libraries(gpu_timer_cases PRIVATE Paceline::main device_support)
  add_executable(gpu_traced_cases gpu/traced_cases.cu)
  add_script_test(gpu/test_gpu.py gpu)
  add_script_test(gpu/test_trace.py gpu)
  set_tests_properties(gpu.gpu gpu.trace PROPERTIES RUN_SERIAL TRUE)
endif()
