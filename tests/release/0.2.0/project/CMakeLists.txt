# Uses the functions and keywords that release 0.2.0 added, but for Catch2's.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 90)
project(user LANGUAGES CXX CUDA)
enable_testing()
find_package(Paceline 0.2 REQUIRED)

paceline_add_tests(plain HOST FRAMEWORK none ISOLATED SOURCES host_perf.cpp work.cpp)

add_library(fill fill.cu)
paceline_add_kernel_check(fill_kernels TARGETS fill BASELINES kernel_baselines LABELS quick)

# It needs a GPU to run, so it is only compiled and linked.
add_executable(gpu_perf gpu_perf.cpp)
target_link_libraries(gpu_perf PRIVATE Paceline::none)
