#pragma once

#include <cublas_v2.h>

#include "device_vector.hpp"

using Blas = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;

inline Blas make_blas() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  return {handle, cublasDestroy};
}
