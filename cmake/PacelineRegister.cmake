# Describes a suite for the tool, and hands it to CTest.

include("${CMAKE_CURRENT_LIST_DIR}/PacelineArguments.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PacelineBuild.cmake")

# Registers `suite` with the caller's arg_<KEYWORD> values. Its command is the executable <target>,
# or else <program>, followed by the list named <arguments_variable>.
function(_paceline_register target program arguments_variable facts)
  get_property(suites GLOBAL PROPERTY PACELINE_SUITES)
  if(NOT suites)
    _paceline_set_up_run()
  endif()
  set_property(GLOBAL APPEND PROPERTY PACELINE_SUITES "${suite}")
  cmake_language(DEFER CALL _paceline_require_testing)

  if(NOT target STREQUAL "")
    set(program "$<TARGET_FILE:${target}>")
    string(APPEND facts "build_type=$<CONFIG>\n")
    _paceline_append_wrapper(facts "${target}" TEST_LAUNCHER)
    if(CMAKE_CROSSCOMPILING)
      _paceline_append_wrapper(facts "${target}" CROSSCOMPILING_EMULATOR)
    endif()
    add_dependencies(paceline_suites "${target}")
  endif()
  if(NOT DEFINED arg_BASELINES)
    set(arg_BASELINES "${PROJECT_SOURCE_DIR}/baselines")
  endif()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  _paceline_make_absolute(arg_BASELINES "${CMAKE_CURRENT_SOURCE_DIR}")
  _paceline_make_absolute(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

  string(
    APPEND facts
    "name=${suite}\n"
    "host=${arg_HOST}\n"
    "strict=$<BOOL:${PACELINE_STRICT}>\n"
    "baselines=${arg_BASELINES}\n"
    "project_baselines=${PROJECT_SOURCE_DIR}/baselines\n"
    "tolerance=${arg_TOLERANCE}\n"
    "timeout=${arg_TIMEOUT}\n"
    "working_directory=${arg_WORKING_DIRECTORY}\n"
    "argument=${program}\n"
  )
  _paceline_append_lines(facts argument ${arguments_variable})
  _paceline_append_lines(facts launcher arg_LAUNCHER)
  _paceline_append_lines(facts environment arg_ENVIRONMENT)
  _paceline_append_lines(facts label arg_LABELS)
  _paceline_append_lines(facts ignore arg_IGNORE)
  _paceline_write_for_each_config("${suite}.suite" "${facts}")

  # By relative paths, so that CTest reads a copy of the build too.
  file(RELATIVE_PATH way_to_top "${CMAKE_CURRENT_BINARY_DIR}" "${CMAKE_BINARY_DIR}")
  file(
    WRITE "${CMAKE_CURRENT_BINARY_DIR}/paceline-${suite}.cmake"
    "include([==[./${way_to_top}/paceline/ctest/entries.cmake]==])\n"
    "_paceline_add_entries(${suite} [==[./${way_to_top}]==])\n"
  )
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "paceline-${suite}.cmake")
endfunction()

function(_paceline_make_absolute variable base)
  if(NOT "${${variable}}" MATCHES "^\\$<")
    get_filename_component(absolute "${${variable}}" ABSOLUTE BASE_DIR "${base}")
    set(${variable} "${absolute}" PARENT_SCOPE)
  endif()
endfunction()

function(_paceline_append_lines text_variable key list_variable)
  set(text "${${text_variable}}")
  foreach(item IN LISTS ${list_variable})
    string(APPEND text "${key}=${item}\n")
  endforeach()
  set(${text_variable} "${text}" PARENT_SCOPE)
endfunction()

# The words that add_test would put before the target, by one of its properties.
function(_paceline_append_wrapper text_variable target property)
  set(words "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},${property}>>")
  set(lines "$<$<NOT:$<STREQUAL:${words},>>:wrapper=$<JOIN:${words},\nwrapper=>\n>")
  set(${text_variable} "${${text_variable}}${lines}" PARENT_SCOPE)
endfunction()

function(_paceline_write_for_each_config name content)
  set(config "$<IF:$<BOOL:$<CONFIG>>,$<CONFIG>,default>")
  file(GENERATE OUTPUT "${CMAKE_BINARY_DIR}/paceline/suites/${config}/${name}" CONTENT "${content}")
endfunction()
