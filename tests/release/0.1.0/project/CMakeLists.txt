# Uses each function, keyword and target of release 0.1.0.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
enable_testing()
find_package(Paceline 0.1 REQUIRED)

add_library(work OBJECT work.cpp)
paceline_add_tests(
  each
  HOST
  SOURCES host_perf.cpp
  LIBRARIES work
  TOLERANCE 5
  LABELS nightly
  TIMEOUT 60
  ENVIRONMENT UNITS=2
)

add_executable(own_main host_perf.cpp main.cpp)
target_link_libraries(own_main PRIVATE work Paceline::paceline)
paceline_add_tests(
  whole
  TARGET own_main
  HOST
  ONE_PROCESS
  ARGS --gtest_filter=Work.Plain
  BASELINES other_baselines
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  LAUNCHER env UNITS=3
)

paceline_add_command(script COMMAND sh "${PROJECT_SOURCE_DIR}/measure.sh")

# It needs a GPU to run, so it is only compiled and linked.
add_executable(gpu_perf gpu_perf.cpp)
target_link_libraries(gpu_perf PRIVATE Paceline::main)
add_custom_target(version ALL COMMAND Paceline::tool --version)
