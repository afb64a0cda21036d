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
  set(own_lists LABELS ENVIRONMENT LAUNCHER ${lists})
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
  # A misspelt keyword after a list would be taken for one of its items.
  foreach(
    word
    IN
    LISTS arg_SOURCES arg_LIBRARIES arg_LABELS arg_ARGS arg_COMMAND arg_LAUNCHER
  )
    if(word MATCHES "^[A-Z_-]+$" AND NOT TARGET "${word}")
      foreach(keyword IN LISTS ARGN)
        _paceline_resembles("${word}" ${keyword} alike)
        if(alike)
          _paceline_fail("unknown argument ${word}. Did you mean ${keyword}?")
        endif()
      endforeach()
      if(word IN_LIST arg_SOURCES)
        _paceline_fail("unknown argument ${word}. The keywords are ${known}.")
      endif()
    endif()
  endforeach()
endfunction()

# Whether two words are the same once each has lost at most one letter; two for a long one.
function(_paceline_resembles word keyword out)
  foreach(side word keyword)
    set(${side}_forms "${${side}}")
    string(LENGTH "${${side}}" length)
    math(EXPR last "${length} - 1")
    foreach(at RANGE ${last})
      foreach(gap 1 2)
        math(EXPR after "${at} + ${gap}")
        if(after LESS_EQUAL length AND (gap EQUAL 1 OR length GREATER 7))
          string(SUBSTRING "${${side}}" 0 ${at} head)
          string(SUBSTRING "${${side}}" ${after} -1 tail)
          list(APPEND ${side}_forms "${head}${tail}")
        endif()
      endforeach()
    endforeach()
  endforeach()
  set(${out} FALSE PARENT_SCOPE)
  foreach(form IN LISTS word_forms)
    if(form IN_LIST keyword_forms)
      set(${out} TRUE PARENT_SCOPE)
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
