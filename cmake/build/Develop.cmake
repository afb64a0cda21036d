# Settings for Paceline's own tests, perf tests and benchmarks.

set(CMAKE_CXX_STANDARD 17)
if(paceline_has_cuda)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # The committed baselines are of code for Hopper. Older and newer cards compile the PTX.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90)
  endif()
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}")
  endif()
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CUDA)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")
