#[[
Gates what the library does on the GPU in this project's other tests. It is one CTest entry <suite>,
labelled `perf`, which runs them traced.

  paceline_add_trace(<suite> [INCLUDE <regex>] [EXCLUDE <regex>] [INCLUDE_LABEL <regex>]
                     [SOURCE <name>...] [IGNORE <gauge>...] [BASELINES <dir>] [LABELS <label>...])

INCLUDE, EXCLUDE, INCLUDE_LABEL  Choose the tests, as -R, -E and -L of ctest do.
SOURCE     The library's Python package, shared library, namespace or folder. The default is the
           project's code outside its tests.
IGNORE     Gauges that are not gated.
BASELINES  The baselines folder. The default is baselines/ in the calling project.
LABELS     More CTest labels.
#]]
function(paceline_add_trace suite)
  set(caller paceline_add_trace)
  set(own_values INCLUDE EXCLUDE INCLUDE_LABEL BASELINES)
  set(own_lists SOURCE IGNORE LABELS)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "${own_values}" "${own_lists}")
  _paceline_check_keywords(${own_values} ${own_lists})
  _paceline_check_values()

  # As lines, since a list would split a pattern at a semicolon, or join it at a bracket.
  set(words "--test-dir\n${PROJECT_BINARY_DIR}\n--output-on-failure\n--no-tests=error\n-LE\n^perf$")
  string(APPEND words "\n-C\n$<IF:$<BOOL:$<CONFIG>>,$<CONFIG>,default>")
  set(keywords INCLUDE EXCLUDE INCLUDE_LABEL)
  set(options -R -E -L)
  foreach(keyword option IN ZIP_LISTS keywords options)
    if(DEFINED arg_${keyword})
      string(APPEND words "\n${option}\n${arg_${keyword}}")
    endif()
  endforeach()
  string(REPLACE "\n" "\nargument=" command "${CMAKE_CTEST_COMMAND}\n${words}")

  set(facts "format=paceline\ntrace=1\n")
  _paceline_append_lines(facts source arg_SOURCE)
  set(arg_HOST FALSE)
  set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  _paceline_register("" "${command}" no_arguments "${facts}")
endfunction()
