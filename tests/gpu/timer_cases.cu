// Bodies that a tracing timer gets wrong. test_gpu.py runs them and reads their lines.

#include <cstdlib>
#include <paceline/paceline.hpp>

#include "timing.cuh"

namespace {

constexpr unsigned kFloats = 1U << 26;

__global__ void start_graph(cudaGraphExec_t graph) {
  cudaGraphLaunch(graph, cudaStreamGraphFireAndForget);
}

/// Each load waits for the one before, so the time is that of wherever the lines are.
__global__ void chase(float* lines, unsigned count) {
  float seen = 0;
  for (unsigned line = threadIdx.x; line < count; line += blockDim.x)
    seen += lines[32 * line + static_cast<unsigned>(seen)];
  if (seen > 0) *lines = seen;
}

}  // namespace

PACELINE_TEST(Timer, ShortBlocks) {
  const DeviceVector<float> x(kFloats, std::vector<float>{1});
  for (const unsigned block : {256U, 512U, 1024U}) {
    const auto body = [&](cudaStream_t stream) {
      scale<<<kFloats / block, block, 0, stream>>>(x.data());
    };
    paceline::gpu(std::to_string(block)).measure(body);
    const auto graph = make_graph(body);
    paceline::gpu("graph " + std::to_string(block)).measure([&](cudaStream_t stream) {
      check(cudaGraphLaunch(graph.get(), stream));
    });
  }
}

// With SWAP=1, each of the two cases runs the other's kernel.
PACELINE_TEST(Timer, Swapped) {
  const DeviceVector<float> x(kFloats, std::vector<float>{1});
  using Body = std::function<void(cudaStream_t)>;
  Body first = [&](cudaStream_t stream) { scale<<<kFloats / 512, 512, 0, stream>>>(x.data()); };
  Body second = [ns = std::lround(1e3 * untraced_us(first))](cudaStream_t stream) {
    spin<<<1, 1, 0, stream>>>(ns - 1500);  // A spin's own launch and gap take the rest.
  };
  const char* swap = std::getenv("SWAP");
  if (swap != nullptr && *swap == '1') std::swap(first, second);
  paceline::gpu("first").measure(first);
  paceline::gpu("second").measure(second);
}

PACELINE_TEST(Timer, DeviceGraph) {
  const auto inner = make_graph([](cudaStream_t stream) { spin<<<1, 1, 0, stream>>>(200'000); },
                                cudaGraphInstantiateFlagDeviceLaunch);
  check(cudaGraphUpload(inner.get(), nullptr));
  const auto outer =
      make_graph([&](cudaStream_t stream) { start_graph<<<1, 1, 0, stream>>>(inner.get()); });
  paceline::gpu().measure([&] { check(cudaGraphLaunch(outer.get(), nullptr)); });
}

PACELINE_TEST(Timer, Persisting) {
  constexpr std::size_t kBytes = 2 << 20;
  const DeviceVector<float> lines(kBytes / 4, std::vector<float>{0});
  const auto stream = make_stream();
  const auto body = [&] { chase<<<1, 64, 0, stream.get()>>>(lines.data(), kBytes / 128); };
  paceline::gpu("warm").measure(body);
  paceline::gpu("cold").cold_cache().measure(body);

  check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 4 * kBytes));
  cudaStreamAttrValue policy{};
  policy.accessPolicyWindow.base_ptr = lines.data();
  policy.accessPolicyWindow.num_bytes = kBytes;
  policy.accessPolicyWindow.hitRatio = 1;
  policy.accessPolicyWindow.hitProp = cudaAccessPropertyPersisting;
  check(cudaStreamSetAttribute(stream.get(), cudaStreamAttributeAccessPolicyWindow, &policy));
  paceline::gpu("persisting").cold_cache().measure(body);
}
