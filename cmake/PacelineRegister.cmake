# Describes a suite for the tool, and hands it to CTest.

include("${CMAKE_CURRENT_LIST_DIR}/PacelineArguments.cmake")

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
  _paceline_write_for_each_config("${suite}.suite" "${facts}")

  set(include_file "${CMAKE_CURRENT_BINARY_DIR}/paceline-${suite}.cmake")
  file(RELATIVE_PATH way_to_top "${CMAKE_CURRENT_BINARY_DIR}" "${CMAKE_BINARY_DIR}")
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  configure_file(
    "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/PacelineEntries.cmake.in"
    "${include_file}"
    @ONLY
  )
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${include_file}")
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

function(_paceline_write_for_each_config name content)
  set(config "$<IF:$<BOOL:$<CONFIG>>,$<CONFIG>,default>")
  file(GENERATE OUTPUT "${CMAKE_BINARY_DIR}/paceline/suites/${config}/${name}" CONTENT "${content}")
endfunction()

# What a build has once, however many suites: the update script, and the two targets.
function(_paceline_set_up_run)
  _paceline_write_for_each_config(tool "$<TARGET_FILE:Paceline::tool>\n")
  add_custom_target(paceline_suites ALL)
  add_dependencies(paceline_suites Paceline::tool)

  get_property(script GLOBAL PROPERTY PACELINE_UPDATE_SCRIPT)
  file(COPY "${script}" DESTINATION "${CMAKE_BINARY_DIR}")
  if(NOT TARGET update_baselines)
    add_custom_target(
      update_baselines
      COMMAND
        Paceline::tool update --test-dir "${CMAKE_BINARY_DIR}"
        "--config=$<IF:$<BOOL:$<CONFIG>>,$<CONFIG>,default>"
      USES_TERMINAL
      VERBATIM
    )
    add_dependencies(update_baselines paceline_suites)
  endif()
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _paceline_finish_top_folder)
endfunction()

function(_paceline_require_testing)
  if(NOT CMAKE_TESTING_ENABLED)
    message(
      FATAL_ERROR
      "Paceline: ${CMAKE_CURRENT_SOURCE_DIR} registers perf tests, but testing is not enabled, so ctest would run none. "
      "Call enable_testing() in the top-level CMakeLists.txt, before add_subdirectory()."
    )
  endif()
endfunction()

# Appends a line for each program and shared library that a folder builds, and those below it.
function(_paceline_list_products folder text_variable)
  set(text "${${text_variable}}")
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
      string(APPEND text "program=$<TARGET_FILE:${target}>\n")
    elseif(type MATCHES "^(SHARED|MODULE)_LIBRARY$")
      string(APPEND text "library=$<TARGET_FILE:${target}>\n")
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(each IN LISTS folders)
    _paceline_list_products("${each}" text)
  endforeach()
  set(${text_variable} "${text}" PARENT_SCOPE)
endfunction()

# Runs last, so that a CTestCustom.cmake which the project writes itself is there to add to.
function(_paceline_finish_top_folder)
  if(NOT CMAKE_TESTING_ENABLED)
    message(
      WARNING
      "Paceline: ctest finds no perf test from the top of the build. "
      "Call enable_testing() in the top-level CMakeLists.txt."
    )
  endif()
  # With these, the tool can tell whether a copy of the build would run its own code.
  set(products "build=${CMAKE_BINARY_DIR}\nsource=${CMAKE_SOURCE_DIR}\n")
  _paceline_list_products("${CMAKE_SOURCE_DIR}" products)
  _paceline_write_for_each_config(products "${products}")

  set(custom "${CMAKE_BINARY_DIR}/CTestCustom.cmake")
  if(NOT EXISTS "${custom}" AND EXISTS "${CMAKE_BINARY_DIR}/CTestCustom.ctest")
    set(custom "${CMAKE_BINARY_DIR}/CTestCustom.ctest") # The first name would hide this one.
  endif()
  set(text "")
  if(EXISTS "${custom}")
    file(READ "${custom}" text)
  endif()
  set(script "${CMAKE_BINARY_DIR}/paceline/print_table.cmake")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/PacelinePrintTable.cmake" "${script}" COPYONLY)
  string(REGEX REPLACE "\n[^\n]*# Added by Paceline.\n" "" text "${text}")
  set(command "\"${CMAKE_COMMAND}\" -P \"${script}\"")
  file(
    WRITE "${custom}"
    "${text}\nlist(APPEND CTEST_CUSTOM_POST_TEST [==[${command}]==]) # Added by Paceline.\n"
  )
endfunction()
