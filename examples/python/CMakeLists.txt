cmake_minimum_required(VERSION 3.25)
project(softmax LANGUAGES CXX)

enable_testing()
find_package(Paceline REQUIRED)
find_package(Python3 REQUIRED)
paceline_add_command(softmax_perf COMMAND "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/softmax_perf.py")
