# Paceline's public functions. Both a subproject and an installed package include this file.

include("${CMAKE_CURRENT_LIST_DIR}/PacelineDependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PacelineFrameworks.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PacelineRegister.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/paceline_add_tests.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/paceline_add_trace.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/paceline_add_command.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/paceline_add_kernel_check.cmake")

option(PACELINE_STRICT "Fail a perf test that could not be judged" OFF)

# Each configuration describes the suites anew, so a dropped suite leaves no file behind.
get_property(_paceline_cleared GLOBAL PROPERTY PACELINE_SUITES_CLEARED)
if(NOT _paceline_cleared)
  set_property(GLOBAL PROPERTY PACELINE_SUITES_CLEARED TRUE)
  file(REMOVE_RECURSE "${CMAKE_BINARY_DIR}/paceline/suites")
endif()
unset(_paceline_cleared)
