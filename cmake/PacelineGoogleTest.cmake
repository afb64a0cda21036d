# Makes Paceline::paceline and Paceline::main from the sources in <folder>.
#
# They are compiled in the user's project even when Paceline is installed: GoogleTest has no stable
# binary interface, and a test program must hold one GoogleTest only.
function(_paceline_add_googletest_targets folder)
  if(NOT TARGET gtest)
    _paceline_require(GTest::gtest GTest 1.11 googletest https://github.com/google/googletest.git v1.15.2 INSTALL_GTEST=OFF)
  endif()
  add_library(paceline_googletest STATIC EXCLUDE_FROM_ALL "${folder}/adapter.cpp")
  add_library(paceline_main STATIC EXCLUDE_FROM_ALL "${folder}/main.cpp")
  # The parent's own GoogleTest wins even if the parent adds it after Paceline.
  set(gtest gtest)
  if(NOT TARGET gtest)
    set(gtest "$<IF:$<TARGET_EXISTS:gtest>,gtest,GTest::gtest>")
  endif()
  target_link_libraries(paceline_googletest PUBLIC Paceline::measure ${gtest})
  target_compile_definitions(paceline_googletest INTERFACE "PACELINE_BUILD_TYPE=\"$<CONFIG>\"")
  target_compile_options(paceline_googletest PRIVATE -fexceptions)
  target_link_libraries(paceline_main PUBLIC paceline_googletest)
  set_target_properties(paceline_googletest paceline_main PROPERTIES POSITION_INDEPENDENT_CODE ON)
  add_library(Paceline::paceline ALIAS paceline_googletest)
  add_library(Paceline::main ALIAS paceline_main)
endfunction()
