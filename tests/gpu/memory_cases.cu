// Bodies that hold, leak or copy known amounts. test_gpu.py runs them and reads their lines.

#include <paceline/paceline.hpp>

#include "handles.hpp"

namespace {

constexpr std::size_t kMegabyte = 1 << 20;

using Block = std::unique_ptr<void, cudaError_t (*)(void*)>;

/// Memory that the GPU has touched, so that every body does some GPU work.
Block block(std::size_t megabytes) {
  void* address = nullptr;
  check(cudaMalloc(&address, megabytes * kMegabyte));
  check(cudaMemsetAsync(address, 0, 64));
  return {address, cudaFree};
}

void use_and_free(void* address, cudaStream_t stream) {
  check(cudaMemsetAsync(address, 0, 64, stream));
  check(cudaFreeAsync(address, stream));
}

}  // namespace

PACELINE_TEST(Memory, Plain) {
  paceline::gpu().measure([] {
    const Block held = block(4);
    block(8);
    block(6);
  });
}

PACELINE_TEST(Memory, Pitched) {
  paceline::gpu().measure([] {
    void* address = nullptr;
    std::size_t pitch = 0;
    check(cudaMallocPitch(&address, &pitch, 4090, 1024));
    check(cudaMemsetAsync(address, 0, 64));
    check(cudaFree(address));
  });
}

PACELINE_TEST(Memory, Pool) {
  const auto pool = make_pool(64 * kMegabyte);
  paceline::gpu().measure([&](cudaStream_t stream) {
    void* address = nullptr;
    check(cudaMallocFromPoolAsync(&address, 8 * kMegabyte, pool.get(), stream));
    use_and_free(address, stream);
  });
}

PACELINE_TEST(Memory, Leak) {
  std::vector<Block> kept;
  paceline::gpu().measure([&] { kept.push_back(block(2)); });
}

PACELINE_TEST(Memory, Replaced) {
  Block result = block(8);
  paceline::gpu().measure([&] { result = block(8); });
}

PACELINE_TEST(Memory, FreedByTheReset) {
  std::vector<Block> results;
  paceline::gpu().reset([&] { results.clear(); }).measure([&] { results.push_back(block(8)); });
}

PACELINE_TEST(Memory, Graph) {
  for (const std::size_t megabytes : {256, 64}) {
    const auto graph = make_graph([&](cudaStream_t stream) {
      void* address = nullptr;
      check(cudaMallocAsync(&address, megabytes * kMegabyte, stream));
      use_and_free(address, stream);
    });
    paceline::gpu(megabytes == 64 ? "small" : "large").measure([&](cudaStream_t stream) {
      check(cudaGraphLaunch(graph.get(), stream));
    });
  }
}

PACELINE_TEST(Memory, Copies) {
  const Block from = block(4);
  const Block to = block(4);
  const auto locked = pinned(2 * kMegabyte);
  std::vector<char> pageable(kMegabyte);
  paceline::gpu().measure([&] {
    check(cudaMemcpy(from.get(), locked.get(), 2 * kMegabyte, cudaMemcpyDefault));
    check(cudaMemcpy(to.get(), from.get(), 4 * kMegabyte, cudaMemcpyDefault));
    check(cudaMemcpy(pageable.data(), to.get(), kMegabyte, cudaMemcpyDefault));
  });
}
