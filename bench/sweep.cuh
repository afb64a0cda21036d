#pragma once

#include "device_vector.hpp"

constexpr int kSweepCases = 100;

__global__ void sweep_kernel(float* x, unsigned size, unsigned rounds) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  float value = x[i];
  for (unsigned round = 0; round < rounds; ++round) value = value * 0.999F + 0.001F;
  x[i] = value;
}

/// Ten sizes, from a thousand to half a million elements, by ten amounts of arithmetic.
class SweepCase {
 public:
  explicit SweepCase(int index)
      : size_(1024U << (index % 10)), rounds_(1U << (index / 10) << 2), x_(size_) {}

  void launch(cudaStream_t stream) const {
    sweep_kernel<<<size_ / 256, 256, 0, stream>>>(x_.data(), size_, rounds_);
  }

 private:
  unsigned size_;
  unsigned rounds_;
  DeviceVector<float> x_;
};
