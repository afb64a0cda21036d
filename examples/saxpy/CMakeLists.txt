cmake_minimum_required(VERSION 3.25)
project(saxpy LANGUAGES CXX CUDA)

add_library(saxpy src/saxpy.cu)
target_include_directories(saxpy PUBLIC include)

enable_testing()
# An installed Paceline, or else the checkout that holds this example.
find_package(Paceline QUIET)
if(NOT Paceline_FOUND)
  add_subdirectory(../.. paceline)
endif()
paceline_add_tests(saxpy_perf SOURCES perf/saxpy_perf.cu LIBRARIES saxpy)
