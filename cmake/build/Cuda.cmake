# Sets paceline_has_cuda. Paceline needs the toolkit's headers and nvcc, but not CMake's CUDA
# language: enabling that is the parent project's decision.
set(paceline_has_cuda FALSE)
if(PACELINE_CUDA)
  find_package(CUDAToolkit 12.1 QUIET)
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
    set(paceline_has_cuda TRUE)
  elseif(NOT PACELINE_CUDA STREQUAL "AUTO")
    message(
      FATAL_ERROR
      "Paceline: no CUDA Toolkit 12.1 or later was found. Put nvcc on the PATH, set CUDAToolkit_ROOT, or set PACELINE_CUDA=OFF."
    )
  endif()
endif()

if(paceline_has_cuda)
  set(
    hints
    ${CUDAToolkit_INCLUDE_DIRS}
    "${CUDAToolkit_LIBRARY_DIR}"
    "${CUDAToolkit_BIN_DIR}/../extras/CUPTI"
  )
  find_path(PACELINE_CUPTI_INCLUDE_DIR cupti.h HINTS ${hints} PATH_SUFFIXES include)
  find_library(PACELINE_CUPTI_LIBRARY cupti HINTS ${hints} PATH_SUFFIXES lib64 lib)
  find_path(PACELINE_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${hints})
  mark_as_advanced(PACELINE_CUPTI_INCLUDE_DIR PACELINE_CUPTI_LIBRARY PACELINE_NVTX_INCLUDE_DIR)
  if(PACELINE_CUPTI_INCLUDE_DIR)
    message(STATUS "Paceline: CUDA ${CUDAToolkit_VERSION}, timed by CUPTI")
  else()
    message(
      WARNING
      "Paceline: cupti.h was not found, so GPU cases are timed by CUDA events. Install CUPTI for exact times."
    )
  endif()
else()
  message(STATUS "Paceline: no CUDA, so host cases only")
endif()
