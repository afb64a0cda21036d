#pragma once

// Kernels of known length, and a time that no tracing has touched.

#include <algorithm>
#include <array>

#include "handles.hpp"

static __global__ void spin(long duration_ns) {
  long start = 0;
  long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < duration_ns);
}

/// One float for each thread: as short as a block can be.
static __global__ void scale(float* x) {
  float& own = x[blockIdx.x * blockDim.x + threadIdx.x];
  own = own * 0.999F + 1;
}

/// What one more call of `body(stream)` adds to a row of them. It holds the gap between two
/// launches.
template <class Body>
double untraced_us(const Body& body) {
  const auto stream = make_stream();
  const auto timed = [] {
    return shared_handle([](cudaEvent_t* made) { return cudaEventCreate(made); }, cudaEventDestroy);
  };
  const auto start = timed();
  const auto end = timed();
  const auto row_us = [&](int calls) {
    spin<<<1, 1, 0, stream.get()>>>(1'000'000);  // Meanwhile the host gets ahead.
    check(cudaEventRecord(start.get(), stream.get()));
    while (calls-- > 0) body(stream.get());
    check(cudaEventRecord(end.get(), stream.get()));
    check(cudaDeviceSynchronize());
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()));
    return 1e3 * milliseconds;
  };
  std::array<double, 7> slopes_us{};
  for (double& slope_us : slopes_us) slope_us = (row_us(10) - row_us(2)) / 8;
  std::sort(slopes_us.begin(), slopes_us.end());
  return slopes_us[slopes_us.size() / 2];
}
