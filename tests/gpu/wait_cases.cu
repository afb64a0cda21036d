// One CUDA call each, made behind a long kernel. The counter `blocked` says whether the call
// returned only after that kernel, and test_gpu.py holds the gauge `waits` against it.

#include <functional>
#include <paceline/paceline.hpp>

#include "timing.cuh"

namespace {

constexpr std::size_t kSmall = 4096;
constexpr std::size_t kLarge = 16 << 20;

class Wait : public testing::Test {
 protected:
  /// The kernel runs on the default stream, which every call here is ordered behind.
  void observe(
      const std::string& label, const std::function<void()>& call,
      const std::function<void()>& prepare = [] {}) {
    bool has_blocked = false;
    paceline::gpu(label)
        .samples(5)
        .reset(prepare)
        .counter("blocked", [&] { return has_blocked ? 1 : 0; })
        .measure([&] {
          spin<<<1, 1>>>(4'000'000);
          check(cudaEventRecord(ended.get()));
          call();
          has_blocked = cudaEventQuery(ended.get()) == cudaSuccess;
        });
  }

  DeviceVector<char> device{2 * kLarge};
  std::vector<char> pageable = std::vector<char>(kLarge);
  std::shared_ptr<void> locked = pinned(kLarge);
  std::shared_ptr<CUevent_st> ended = make_event();
};

}  // namespace

PACELINE_TEST_F(Wait, Explicit) {
  observe("none", [] {});
  observe("device", [] { check(cudaDeviceSynchronize()); });
  observe("stream", [] { check(cudaStreamSynchronize(nullptr)); });
  observe("event", [&] { check(cudaEventSynchronize(ended.get())); });
  observe("loop", [] {
    while (cudaStreamQuery(nullptr) == cudaErrorNotReady) {
    }
  });
}

PACELINE_TEST_F(Wait, Copy) {
  char* const gpu = device.data();
  for (const auto& [name, to, from] :
       {std::tuple<std::string, void*, void*>{"within", gpu, gpu + kLarge},
        {"from_pinned", gpu, locked.get()},
        {"to_pinned", locked.get(), gpu},
        {"from_pageable", gpu, pageable.data()},
        {"to_pageable", pageable.data(), gpu},
        {"on_host", pageable.data(), locked.get()}}) {
    for (const std::size_t bytes : {kSmall, kLarge}) {
      const std::string label = name + (bytes == kSmall ? "_small" : "_large");
      observe(label,
              [&, to = to, from = from] { check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)); });
      observe(label + "_async", [&, to = to, from = from] {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault));
      });
    }
  }
}

PACELINE_TEST_F(Wait, Memset) {
  observe("device", [&] { check(cudaMemset(device.data(), 0, kSmall)); });
  observe("pinned", [&] { check(cudaMemset(locked.get(), 0, kSmall)); });
  observe("pinned_async", [&] { check(cudaMemsetAsync(locked.get(), 0, kSmall)); });
}

PACELINE_TEST_F(Wait, Free) {
  void* block = nullptr;
  cudaArray_t array = nullptr;
  const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
  observe("nothing", [] { check(cudaFree(nullptr)); });
  observe(
      "device", [&] { check(cudaFree(block)); }, [&] { check(cudaMalloc(&block, kSmall)); });
  observe(
      "pinned", [&] { check(cudaFreeHost(block)); },
      [&] { check(cudaMallocHost(&block, kSmall)); });
  observe(
      "async", [&] { check(cudaFreeAsync(block, nullptr)); },
      [&] { check(cudaMallocAsync(&block, kSmall, nullptr)); });
  observe(
      "registered", [&] { check(cudaHostUnregister(pageable.data())); },
      [&] { check(cudaHostRegister(pageable.data(), kSmall, 0)); });
  observe(
      "array", [&] { check(cudaFreeArray(array)); },
      [&] { check(cudaMallocArray(&array, &floats, 64, 64)); });
}

PACELINE_TEST_F(Wait, Take) {
  std::shared_ptr<void> held;
  const auto drop = [&] { held.reset(); };
  observe(
      "device", [&] { held = std::make_shared<DeviceVector<char>>(kLarge); }, drop);
  observe(
      "pinned", [&] { held = pinned(kSmall); }, drop);
  observe("handles", [] { make_stream(), make_event(); });
}
