find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

function(add_script_test file label)
  cmake_path(GET file STEM name)
  string(REGEX REPLACE "^test_" "" name "${name}")
  add_test(NAME ${label}.${name} COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  set_tests_properties(
    ${label}.${name}
    PROPERTIES
      LABELS ${label}
      SKIP_RETURN_CODE 77
      ENVIRONMENT
        "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support;PYTHONDONTWRITEBYTECODE=1;TEST_BUILD=${PROJECT_BINARY_DIR};TEST_CMAKE=${CMAKE_COMMAND};TEST_FOREIGN_RESULTS=${PACELINE_FOREIGN_RESULTS}"
  )
endfunction()

if(paceline_has_cuda AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.3)
  add_executable(gpu_cases gpu/cases.cu)
  target_link_libraries(gpu_cases PRIVATE Paceline::main device_support)
  target_compile_options(gpu_cases PRIVATE --extended-lambda)
  set_target_properties(
    gpu_cases
    PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES "80;90;90-virtual"
  )
  add_script_test(gpu/test_gpu.py gpu)
  set_tests_properties(gpu.gpu PROPERTIES RUN_SERIAL TRUE)
endif()
