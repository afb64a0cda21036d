// Calls of which a caller feels more than the kernels. PLANTED gives most of them one mistake each;
// bench/live.py says what a report of each must name.

#include <chrono>
#include <map>
#include <paceline/paceline.hpp>
#include <random>

#include "timing.cuh"

namespace {

constexpr bool kPlanted = PLANTED != 0;
constexpr std::size_t kMegabyte = 1 << 20;
constexpr std::uint64_t kKeepAll = UINT64_MAX;

void work_on_host(double duration_us) {
  const auto end =
      std::chrono::steady_clock::now() + std::chrono::duration<double, std::micro>(duration_us);
  while (std::chrono::steady_clock::now() < end) {
  }
}

/// Work whose time follows the CPU, its caches and its allocator.
std::size_t fill_map(unsigned entries) {
  std::map<unsigned, unsigned> map;
  for (unsigned i = 0; i < entries; ++i) map[i * 0x9E3779B1U] = i;
  return map.size();
}

__global__ void epilogue(long duration_ns) {
  for (const long long start = clock64(); clock64() - start < 2 * duration_ns;) {
  }
}

class Call : public testing::Test {
 protected:
  void small_kernel(cudaStream_t stream) const { scale<<<64, 256, 0, stream>>>(x.data()); }

  void upload(const void* from, std::size_t bytes, cudaStream_t stream) const {
    check(cudaMemcpyAsync(x.data(), from, bytes, cudaMemcpyHostToDevice, stream));
  }

  static void use_scratch(cudaMemPool_t pool, std::size_t bytes, cudaStream_t stream) {
    void* scratch = nullptr;
    check(cudaMallocFromPoolAsync(&scratch, bytes, pool, stream));
    spin<<<1, 1, 0, stream>>>(20'000);
    check(cudaFreeAsync(scratch, stream));
  }

  DeviceVector<float> x{8 * kMegabyte, std::vector<float>{1}};
  /// Other data in every process.
  std::mt19937 random{std::random_device()()};
};

}  // namespace

PACELINE_TEST_F(Call, many_launches) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    for (int i = 0; i < 100; ++i) {
      if (kPlanted) work_on_host(1.5);
      small_kernel(stream);
    }
  });
}

PACELINE_TEST_F(Call, one_launch) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    if (kPlanted) work_on_host(8);
    small_kernel(stream);
  });
}

PACELINE_TEST_F(Call, slow_calls) {
  int calls = 0;
  paceline::gpu().measure([&](cudaStream_t stream) {
    spin<<<1, 1, 0, stream>>>(kPlanted && ++calls % 4 == 0 ? 160'000 : 16'000);
  });
}

PACELINE_TEST_F(Call, upload) {
  const auto host = pinned(22 * kMegabyte);
  paceline::gpu().measure(
      [&](cudaStream_t stream) { upload(host.get(), (kPlanted ? 22 : 16) * kMegabyte, stream); });
}

PACELINE_TEST_F(Call, first_call) {
  bool is_ready = false;
  paceline::gpu().first_call().measure([&](cudaStream_t stream) {
    if (!std::exchange(is_ready, true)) work_on_host(kPlanted ? 305'000 : 5000);
    small_kernel(stream);
  });
}

PACELINE_TEST_F(Call, scratch) {
  const auto pool = make_pool(kKeepAll);
  paceline::gpu().measure([&](cudaStream_t stream) {
    use_scratch(pool.get(), (kPlanted ? 4096 : 16) * kMegabyte, stream);
  });
}

PACELINE_TEST_F(Call, leak) {
  const auto pool = make_pool(kKeepAll);
  paceline::gpu().measure([&](cudaStream_t stream) {
    void* scratch = nullptr;
    check(cudaMallocFromPoolAsync(&scratch, 2 * kMegabyte, pool.get(), stream));
    spin<<<1, 1, 0, stream>>>(100'000);
    if (!kPlanted) check(cudaFreeAsync(scratch, stream));
  });
}

PACELINE_TEST_F(Call, overlap) {
  const auto host = pinned(16 * kMegabyte);
  const auto side = make_stream();
  paceline::gpu().measure([&](cudaStream_t stream) {
    upload(host.get(), 16 * kMegabyte, kPlanted ? stream : side.get());
    spin<<<1, 1, 0, stream>>>(300'000);
  });
}

PACELINE_TEST_F(Call, graph) {
  const auto steps = [&](cudaStream_t stream) {
    for (int i = 0; i < 100; ++i) small_kernel(stream);
  };
  const auto graph = make_graph(steps);
  paceline::gpu().measure([&](cudaStream_t stream) {
    kPlanted ? steps(stream) : check(cudaGraphLaunch(graph.get(), stream));
  });
}

PACELINE_TEST_F(Call, threshold) {
  const auto pool = make_pool(kPlanted ? 0 : kKeepAll);
  paceline::gpu().measure(
      [&](cudaStream_t stream) { use_scratch(pool.get(), 16 * kMegabyte, stream); });
}

PACELINE_TEST_F(Call, pinned) {
  const auto locked = pinned(16 * kMegabyte);
  const std::vector<char> pageable(16 * kMegabyte);
  paceline::gpu().measure([&](cudaStream_t stream) {
    upload(kPlanted ? pageable.data() : locked.get(), 16 * kMegabyte, stream);
  });
}

PACELINE_TEST_F(Call, counter) {
  std::size_t arena_bytes = 0;
  paceline::gpu()
      .counter("arena_bytes", [&] { return arena_bytes; })
      .measure([&](cudaStream_t stream) {
        arena_bytes = kPlanted ? 4352 : 4096;
        small_kernel(stream);
      });
}

PACELINE_TEST_F(Call, launcher) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    paceline::keep(fill_map(kPlanted ? 16'000 : 10'000));
    spin<<<1, 1, 0, stream>>>(30'000);
  });
}

// The mistake adds 1% to the call.
PACELINE_TEST_F(Call, one_of_many) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    spin<<<1, 1, 0, stream>>>(1'000'000);
    epilogue<<<1, 1, 0, stream>>>(kPlanted ? 22'000 : 10'000);
  });
}

// The rest have no mistake. They are what a new gate could most easily fail by chance.

PACELINE_TEST_F(Call, until_converged) {
  const auto residual = pinned(4);
  paceline::gpu().measure([&](cudaStream_t stream) {
    for (unsigned step = 0, steps = random() % 5 == 0 ? 12 + random() % 20 : 8; step < steps;
         ++step) {
      spin<<<1, 1, 0, stream>>>(10'000);
      check(cudaMemcpyAsync(residual.get(), x.data(), 4, cudaMemcpyDeviceToHost, stream));
      check(cudaStreamSynchronize(stream));
    }
  });
}

PACELINE_TEST_F(Call, varying_scratch) {
  const auto pool = make_pool(kKeepAll);
  paceline::gpu().measure([&](cudaStream_t stream) {
    use_scratch(pool.get(), (1 + random() % 64) * kMegabyte, stream);
  });
}

PACELINE_TEST_F(Call, malloc_and_free) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    const DeviceVector<float> scratch(2 * kMegabyte);
    scale<<<8192, 256, 0, stream>>>(scratch.data());
  });
}

PACELINE_TEST_F(Call, small_copies) {
  std::vector<char> host(4096);
  paceline::gpu().measure([&](cudaStream_t stream) {
    upload(host.data(), host.size(), stream);
    small_kernel(stream);
    check(cudaMemcpy(host.data(), x.data(), host.size(), cudaMemcpyDeviceToHost));
  });
}

PACELINE_TEST_F(Call, five_milliseconds) {
  paceline::gpu().measure([](cudaStream_t stream) { epilogue<<<1, 1, 0, stream>>>(5'000'000); });
}
