# CTest runs a copy of this after every run, and even to list tests. It speaks only if
# paceline.summary has just left a table.
set(table "${CMAKE_CURRENT_LIST_DIR}/table.txt")
if(EXISTS "${table}")
  execute_process(COMMAND "${CMAKE_COMMAND}" -E cat "${table}")
  file(REMOVE "${table}")
endif()
