# The library that the driver loads into traced tests. It lies beside the tool.
if(NOT paceline_has_cuda OR NOT PACELINE_CUPTI_INCLUDE_DIR)
  return()
endif()

add_library(
  paceline_tracer
  MODULE
  tracer/cuda_facts.cpp
  tracer/injection.cpp
  tracer/known_stacks.cpp
  tracer/log_writer.cpp
  tracer/native_stack.cpp
  tracer/python_stack.cpp
  tracer/segments.cpp
  tracer/tally.cpp
)
_paceline_set_up_target(paceline_tracer)
target_include_directories(
  paceline_tracer
  SYSTEM
  PRIVATE ${CUDAToolkit_INCLUDE_DIRS} "${PACELINE_CUPTI_INCLUDE_DIR}"
)
target_link_libraries(paceline_tracer PRIVATE paceline_measure)
target_link_options(
  paceline_tracer
  PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map,-z,nodelete"
)
# A test may have loaded an older C++ library than this was built with, as conda's Python does.
include(CheckLinkerFlag)
check_linker_flag(CXX "-static-libstdc++" PACELINE_HAS_STATIC_LIBSTDCXX)
if(PACELINE_HAS_STATIC_LIBSTDCXX)
  target_link_options(paceline_tracer PRIVATE -static-libstdc++)
endif()
set_target_properties(
  paceline_tracer
  PROPERTIES
    PREFIX ""
    OUTPUT_NAME paceline-tracer
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
)
