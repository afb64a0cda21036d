// Calls whose fingerprints and work test_gpu.py compares. Each label differs from `base` in one
// way.

#include <paceline/paceline.hpp>

#include "handles.hpp"

namespace {

/// As one word, these two look like an address.
struct Sizes {
  unsigned rounds;
  unsigned count;
};

template <int kStride>
__device__ void add_rounds(float* x, Sizes sizes) {
  const unsigned i = (blockIdx.x * blockDim.x + threadIdx.x) * kStride % sizes.count;
  float value = x[i];
  for (unsigned round = 0; round < sizes.rounds; ++round) value = value * 0.5F + 1;
  x[i] = value;
}

__global__ void first(float* x, Sizes sizes) { add_rounds<1>(x, sizes); }
__global__ void renamed(float* x, Sizes sizes) { add_rounds<1>(x, sizes); }
__global__ void strided(float* x, Sizes sizes) { add_rounds<8>(x, sizes); }

constexpr Sizes kSizes{1000, 16384};

auto launch(decltype(&first) kernel, float* x, Sizes sizes = kSizes, unsigned block = 256) {
  return [=](cudaStream_t stream) { kernel<<<sizes.count / block, block, 0, stream>>>(x, sizes); };
}

void measure(const char* label, const std::shared_ptr<CUgraphExec_st>& graph) {
  paceline::gpu(label).measure(
      [&](cudaStream_t stream) { check(cudaGraphLaunch(graph.get(), stream)); });
}

}  // namespace

PACELINE_TEST(Code, Launch) {
  const DeviceVector<float> x(kSizes.count);
  const DeviceVector<float> elsewhere(kSizes.count);
  float* pooled = nullptr;
  check(cudaMallocAsync(&pooled, kSizes.count * sizeof(float), nullptr));
  check(cudaDeviceSynchronize());

  paceline::gpu("base").measure(launch(first, x.data()));
  paceline::gpu("moved").measure(launch(first, elsewhere.data()));
  paceline::gpu("pooled").measure(launch(first, pooled));
  paceline::gpu("renamed").measure(launch(renamed, x.data()));
  paceline::gpu("strided").measure(launch(strided, x.data()));
  paceline::gpu("block").measure(launch(first, x.data(), kSizes, 128));
  paceline::gpu("rounds").measure(launch(first, x.data(), {2 * kSizes.rounds, kSizes.count}));
  measure("graph", make_graph(launch(first, x.data())));
  measure("graph rounds", make_graph(launch(first, x.data(), {2 * kSizes.rounds, kSizes.count})));
  paceline::gpu("after a graph").measure(launch(first, x.data()));
  check(cudaFree(pooled));
}
