#[[
Gates a program that measures by itself, as one CTest entry <suite>, labelled `perf`.

  paceline_add_command(<suite> COMMAND <target-or-program> [<arg>...]
                       [HOST] [FORMAT google-benchmark|nvbench] ...)

COMMAND  An executable target or a program, and its arguments.
HOST     The program needs no GPU.
FORMAT   What the program is. Without it, the program speaks Paceline's measurement protocol.

BASELINES, TOLERANCE, IGNORE, LABELS, TIMEOUT, ENVIRONMENT, WORKING_DIRECTORY and LAUNCHER are as
for paceline_add_tests.
#]]
function(paceline_add_command suite)
  _paceline_parse_arguments(paceline_add_command "" "FORMAT" "COMMAND")
  if(NOT DEFINED arg_COMMAND)
    _paceline_fail("give COMMAND <target-or-program> [<arg>...].")
  endif()
  if(NOT DEFINED arg_FORMAT)
    set(arg_FORMAT paceline)
  elseif(NOT arg_FORMAT MATCHES "^(paceline|google-benchmark|nvbench)$")
    _paceline_fail("FORMAT is google-benchmark or nvbench, and not ${arg_FORMAT}.")
  endif()

  list(GET arg_COMMAND 0 program)
  string(LENGTH "${program};" length)
  string(SUBSTRING "${arg_COMMAND};" ${length} -1 arguments) # list(POP_FRONT) would undo each \;
  string(REGEX REPLACE ";$" "" arguments "${arguments}")
  _paceline_is_executable("${program}" is_target)
  if(is_target)
    _paceline_register("${program}" "" arguments "format=${arg_FORMAT}\n")
  else()
    _paceline_register("" "${program}" arguments "format=${arg_FORMAT}\n")
  endif()
endfunction()
