#include "growth.hpp"

namespace {

constexpr unsigned kThreads = 256;

__global__ void growth_kernel(float* x, const float* y, unsigned size) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  if (i < size) x[i] += x[i] * y[i];
}

}  // namespace

void grow(float* x, const float* y, unsigned size) {
  growth_kernel<<<(size + kThreads - 1) / kThreads, kThreads>>>(x, y, size);
}
