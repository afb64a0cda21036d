# A fuzzer for each reader. As tests they make a fixed number of runs from a fixed seed.

# The sanitized tests use the same libraries. Counters barely slow them, and to trace comparisons would.
foreach(
  library
  base
  model
  measure
  judge
  baseline
  history
  import
  report
)
  target_compile_options(
    paceline_${library}
    PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table
  )
endforeach()

foreach(reader baseline results cubin cuobjdump)
  add_executable(fuzz_${reader} ${reader}.cpp)
  _paceline_set_up_target(fuzz_${reader})
  target_link_libraries(fuzz_${reader} PRIVATE paceline_import paceline_measure paceline_report)
  target_compile_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer-no-link)
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${reader}")
  add_test(
    NAME fuzz.${reader}
    COMMAND
      fuzz_${reader} -seed=1 -runs=20000 -max_len=8192 ${reader} "${CMAKE_CURRENT_SOURCE_DIR}/seeds"
  )
  set_tests_properties(fuzz.${reader} PROPERTIES LABELS fuzz)
endforeach()
