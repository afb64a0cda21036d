# Reads and checks the arguments that the public functions share.

function(_paceline_fail text)
  message(FATAL_ERROR "${caller}(${suite}): ${text}")
endfunction()

# Sets `caller` and each arg_<KEYWORD> in the calling function, given its own keywords.
macro(_paceline_parse_arguments function options values lists)
  set(caller ${function})
  set(own_options HOST ${options})
  set(
    own_values
    BASELINES
    TOLERANCE
    TIMEOUT
    WORKING_DIRECTORY
    ${values}
  )
  set(
    own_lists
    LABELS
    IGNORE
    ENVIRONMENT
    LAUNCHER
    ${lists}
  )
  cmake_parse_arguments(PARSE_ARGV 1 arg "${own_options}" "${own_values}" "${own_lists}")
  _paceline_check_keywords(${own_options} ${own_values} ${own_lists})
  _paceline_check_values()
endmacro()

function(_paceline_check_keywords)
  list(JOIN ARGN ", " known)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(GET arg_UNPARSED_ARGUMENTS 0 word)
    _paceline_fail("unknown argument ${word}. The keywords are ${known}.")
  endif()
  # An empty list is fine: it is how a variable that holds nothing arrives.
  foreach(keyword IN LISTS arg_KEYWORDS_MISSING_VALUES)
    if(keyword IN_LIST own_values)
      _paceline_fail("${keyword} needs a value.")
    endif()
  endforeach()
  # A misspelt keyword after SOURCES would be taken for a file.
  foreach(word IN LISTS arg_SOURCES)
    if(word MATCHES "^[A-Z_-]+$" AND NOT TARGET "${word}")
      _paceline_fail("unknown argument ${word}. The keywords are ${known}.")
    endif()
  endforeach()
endfunction()

function(_paceline_check_values)
  if(
    NOT suite MATCHES "^[A-Za-z0-9_][A-Za-z0-9_.+-]*$"
    OR suite IN_LIST own_lists
    OR suite IN_LIST own_values
  )
    _paceline_fail("the first argument is the suite's name: letters, digits and _ . + - only.")
  endif()
  get_property(suites GLOBAL PROPERTY PACELINE_SUITES)
  if(suite IN_LIST suites)
    _paceline_fail("a suite of this name exists, and would share its baseline file. Choose another.")
  endif()
  foreach(keyword TOLERANCE TIMEOUT)
    if(DEFINED arg_${keyword} AND NOT arg_${keyword} MATCHES "^[0-9]*\\.?[0-9]+$")
      _paceline_fail("${keyword} takes a plain number, such as 2.5, and not ${arg_${keyword}}.")
    endif()
  endforeach()
  # In a CMake list, a bracket without its partner joins all the items after it.
  foreach(item IN LISTS arg_ARGS arg_COMMAND arg_LAUNCHER arg_ENVIRONMENT)
    string(REPLACE "[" "" no_opening "${item}")
    string(REPLACE "]" "" no_closing "${item}")
    string(LENGTH "${no_opening}" opening)
    string(LENGTH "${no_closing}" closing)
    if(NOT opening EQUAL closing)
      _paceline_fail("CMake cannot pass on the unpaired square bracket in ${item}. Put the command in a script.")
    endif()
  endforeach()
  if(arg_TIMEOUT EQUAL 0)
    _paceline_fail("TIMEOUT must be above zero.")
  endif()
  foreach(variable IN LISTS arg_ENVIRONMENT)
    if(NOT variable MATCHES "^([^=]+=|\\$<)")
      _paceline_fail("ENVIRONMENT takes NAME=value items, and not ${variable}.")
    endif()
  endforeach()
  if("${arg_ARGS}${arg_COMMAND}${arg_LAUNCHER}${arg_ENVIRONMENT}${arg_LABELS}" MATCHES "\n")
    _paceline_fail("an argument holds a line break. Put the text in a file, and pass its name.")
  endif()
endfunction()

function(_paceline_is_executable name out)
  set(type "")
  if(TARGET "${name}")
    get_target_property(type "${name}" TYPE)
  endif()
  string(COMPARE EQUAL "${type}" EXECUTABLE is_executable)
  set(${out} ${is_executable} PARENT_SCOPE)
endfunction()
