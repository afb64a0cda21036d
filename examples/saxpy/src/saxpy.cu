#include "saxpy.hpp"

__global__ void saxpy_kernel(float a, const float* x, float* y, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) y[i] += a * x[i];
}

void saxpy(float a, const float* x, float* y, int size) {
  constexpr int kThreads = 256;
  saxpy_kernel<<<(size + kThreads - 1) / kThreads, kThreads>>>(a, x, y, size);
}
