# Adds the CUDA device to paceline_measure.
if(NOT paceline_has_cuda)
  target_sources(paceline_measure PRIVATE measure/no_cuda.cpp)
  return()
endif()

target_sources(
  paceline_measure
  PRIVATE
    measure/cuda/cuda_device.cpp
    measure/cuda/driver.cpp
    measure/cuda/nvml.cpp
    measure/cuda/probes.cpp
)
target_include_directories(paceline_measure SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# The probes' copies rely on the legacy stream to wait for their kernels, whatever a parent defines.
target_compile_options(paceline_measure PRIVATE -UCUDA_API_PER_THREAD_DEFAULT_STREAM)

if(PACELINE_CUPTI_INCLUDE_DIR)
  target_sources(
    paceline_measure
    PRIVATE
      measure/cuda/addresses.cpp
      measure/cuda/argument_reader.cpp
      measure/cuda/call_counter.cpp
      measure/cuda/cupti.cpp
      measure/cuda/cupti_library.cpp
      measure/cuda/record_reader.cpp
  )
  target_include_directories(paceline_measure SYSTEM PRIVATE "${PACELINE_CUPTI_INCLUDE_DIR}")
  target_compile_definitions(
    paceline_measure
    PRIVATE "PACELINE_CUPTI_PATH=\"${PACELINE_CUPTI_LIBRARY}\""
  )
else()
  target_sources(paceline_measure PRIVATE measure/cuda/no_cupti.cpp)
endif()
if(EXISTS "${PACELINE_CUPTI_INCLUDE_DIR}/cupti_range_profiler.h")
  target_sources(paceline_measure PRIVATE measure/cuda/range_profiler.cpp)
else()
  target_sources(paceline_measure PRIVATE measure/cuda/no_range_profiler.cpp)
endif()
if(PACELINE_NVTX_INCLUDE_DIR)
  target_include_directories(paceline_measure SYSTEM PRIVATE "${PACELINE_NVTX_INCLUDE_DIR}")
  target_compile_definitions(paceline_measure PRIVATE PACELINE_HAS_NVTX)
endif()

# conda links nvcc into targets/, where CMake finds it, but where it cannot find its own tools.
file(REAL_PATH "${CUDAToolkit_NVCC_EXECUTABLE}" nvcc)
if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
  set(nvcc "${CMAKE_CUDA_COMPILER}")
endif()

# Of the parent's flags, those that let nvcc run at all. Any other might change what a canary reads.
separate_arguments(flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
# CMake reads CUDAHOSTCXX only when it enables CUDA. Like CMake, keep it for later configurations.
if(NOT CMAKE_CUDA_COMPILER_LOADED AND NOT "$ENV{CUDAHOSTCXX}" STREQUAL "")
  set(PACELINE_CUDAHOSTCXX "$ENV{CUDAHOSTCXX}" CACHE INTERNAL "")
endif()
set(host_compiler "")
if(PACELINE_CUDAHOSTCXX)
  set(host_compiler -ccbin "${PACELINE_CUDAHOSTCXX}")
elseif(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
endif()
if(flags MATCHES "(-ccbin|--compiler-bindir)[=;]([^;]+)")
  set(host_compiler -ccbin "${CMAKE_MATCH_2}")
endif()
if(flags MATCHES "-allow-unsupported-compiler")
  list(APPEND host_compiler -allow-unsupported-compiler)
endif()

# Machine code for each family of GPUs that the toolkit knows, and PTX for the toolkit's default.
set(image_flags --fatbin -arch=all-major)
set(ptx_flags --ptx)
foreach(form image ptx)
  set(file "${CMAKE_CURRENT_BINARY_DIR}/kernels.${form}")
  add_custom_command(
    OUTPUT "${file}"
    COMMAND
      "${nvcc}" ${host_compiler} ${${form}_flags} -Wno-deprecated-gpu-targets -o "${file}"
      "${CMAKE_CURRENT_LIST_DIR}/kernels.cu"
    DEPENDS "${CMAKE_CURRENT_LIST_DIR}/kernels.cu"
    COMMENT "Compiling Paceline's probes"
    VERBATIM
  )
  _paceline_embed(paceline_measure paceline::cuda::kernel_${form} "${file}")
endforeach()
