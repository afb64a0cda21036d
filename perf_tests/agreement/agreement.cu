#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>

#include "agreement.hpp"
#include "device_vector.hpp"

namespace {

constexpr unsigned kWarp = 32;
constexpr unsigned kThreads = 256;
constexpr unsigned kBlocks = 8192;

__device__ unsigned warp_sum(unsigned value) {
  for (unsigned distance = kWarp / 2; distance > 0; distance /= 2)
    value += __shfl_down_sync(~0U, value, distance);
  return value;
}

__global__ void agreement_kernel(const float4* a, const float4* b, std::size_t quads,
                                 unsigned* count) {
  unsigned equal = 0;
  for (std::size_t i = blockIdx.x * kThreads + threadIdx.x; i < quads; i += kBlocks * kThreads) {
    const float4 x = a[i];
    const float4 y = b[i];
    equal += (x.x == y.x) + (x.y == y.y) + (x.z == y.z) + (x.w == y.w);
  }

  __shared__ unsigned of_warp[kThreads / kWarp];
  equal = warp_sum(equal);
  if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = equal;
  __syncthreads();
  if (threadIdx.x >= kWarp) return;
  equal = warp_sum(threadIdx.x < kThreads / kWarp ? of_warp[threadIdx.x] : 0);
  if (threadIdx.x == 0) atomicAdd(count, equal);
}

struct Agrees {
  const float* a;
  const float* b;
  __host__ __device__ unsigned operator()(std::size_t i) const { return a[i] == b[i]; }
};

}  // namespace

void count_agreement(const float* a, const float* b, std::size_t size, unsigned* count) {
  check(cudaMemsetAsync(count, 0, sizeof *count));
  agreement_kernel<<<kBlocks, kThreads>>>(reinterpret_cast<const float4*>(a),
                                          reinterpret_cast<const float4*>(b), size / 4, count);
}

void count_agreement_by_cub(const float* a, const float* b, std::size_t size, unsigned* count,
                            void* scratch, std::size_t& scratch_bytes) {
  const auto agrees =
      thrust::make_transform_iterator(thrust::counting_iterator<std::size_t>(0), Agrees{a, b});
  check(cub::DeviceReduce::Sum(scratch, scratch_bytes, agrees, count, static_cast<int>(size)));
}
