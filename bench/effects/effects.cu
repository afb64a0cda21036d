// What a call does beside taking time: it waits, leaks, leaves its stream, or is slow now and then.

#include <chrono>
#include <deque>
#include <list>
#include <map>
#include <paceline/paceline.hpp>
#include <random>
#include <thread>

#include "change.hpp"
#include "timing.cuh"

namespace {

constexpr std::size_t kFloats = 1 << 22;

void work_on_host(double duration_us) {
  const auto end =
      std::chrono::steady_clock::now() + std::chrono::duration<double, std::micro>(duration_us);
  while (std::chrono::steady_clock::now() < end) {
  }
}

/// Work whose time follows the CPU's clock.
std::uint64_t hash_rounds(int rounds) {
  std::uint64_t state = 1;
  paceline::keep(state);
  while (rounds-- > 0) state = (state ^ (state >> 29)) * 0xBF58476D1CE4E5B9U;
  return state;
}

template <int kStage>
__global__ void stage(float* x, int rounds) {
  float value = x[blockIdx.x * blockDim.x + threadIdx.x];
  for (int i = 0; i < rounds; ++i) value = value * 0.99F + kStage;
  x[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void iterate(float* x, const int* rounds) {
  float value = x[threadIdx.x];
  for (int i = 0; i < *rounds; ++i) value = value * 0.99F + 1;
  x[threadIdx.x] = value;
}

__global__ void early_link(long long cycles) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

[[gnu::noinline]] void read_status(void* to, const float* from, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, sizeof *from, cudaMemcpyDeviceToHost, stream));
}

class Effect : public testing::Test {
 protected:
  void sweep(cudaStream_t stream) const { scale<<<kFloats / 256, 256, 0, stream>>>(x.data()); }

  /// About 1 us for each 100 rounds.
  template <int kStage>
  void run_stage(cudaStream_t stream, int rounds) const {
    stage<kStage><<<1024, 256, 0, stream>>>(x.data(), rounds);
  }

  /// The call is one kernel, and then `more(stream)`.
  template <class More>
  void measure_with(More more) const {
    paceline::gpu().measure([&](cudaStream_t stream) {
      spin<<<1, 1, 0, stream>>>(50'000);
      more(stream);
    });
  }

  template <class Handle, class Create>
  void leak(Create create, cudaError_t (*destroy)(Handle)) const {
    std::deque<Handle> kept;
    measure_with([&](cudaStream_t) {
      Handle handle{};
      check(create(&handle));
      is_planted ? kept.push_back(handle) : check(destroy(handle));
    });
    for (const Handle handle : kept) check(destroy(handle));
  }

  void slow_call_in(unsigned calls) {
    measure_with([&, made = 0U](cudaStream_t) mutable {
      if (is_planted && ++made % calls == 0) work_on_host(5000);
    });
  }

  static void chain(cudaStream_t stream) {
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{dim3(4), dim3(64), 0, stream, &early, is_planted ? 0U : 1U};
    for (int i = 0; i < 30; ++i) check(cudaLaunchKernelEx(&config, early_link, 12'000LL));
  }

  DeviceVector<float> x{kFloats, std::vector<float>{1}};
  std::vector<char> pageable = std::vector<char>(4 << 20);
  std::shared_ptr<void> locked = pinned(4 << 20);
  /// Other data in every process.
  std::mt19937 random{std::random_device()()};
};

}  // namespace

// The whole call.

PACELINE_TEST_F(Effect, timed_host_stage) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    work_on_host(is_planted ? 380 : 300);
    spin<<<1, 1, 0, stream>>>(300'000);
  });
}

PACELINE_TEST_F(Effect, computed_host_stage) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    paceline::keep(hash_rounds(is_planted ? 195'000 : 150'000));
    spin<<<1, 1, 0, stream>>>(300'000);
  });
}

PACELINE_TEST_F(Effect, copying_host_stage) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    std::copy_n(pageable.data(), 4 << 20, static_cast<char*>(locked.get()));
    spin<<<1, 1, 0, stream>>>(300'000);
  });
}

PACELINE_TEST_F(Effect, allocating_host_stage) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    std::map<unsigned, std::string> plan;
    for (unsigned i = 0; i < 2000; ++i) plan[i * 0x9E3779B1U].assign(40, 'x');
    paceline::keep(plan);
    spin<<<1, 1, 0, stream>>>(200'000);
  });
}

PACELINE_TEST_F(Effect, threaded_host_stage) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    std::thread([] { paceline::keep(hash_rounds(50'000)); }).join();
    spin<<<1, 1, 0, stream>>>(200'000);
  });
}

PACELINE_TEST_F(Effect, one_call_in_20) { slow_call_in(20); }
PACELINE_TEST_F(Effect, one_call_in_50) { slow_call_in(50); }

PACELINE_TEST_F(Effect, slow_kernel_by_chance) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    spin<<<1, 1, 0, stream>>>(is_planted && random() % 20 == 0 ? 3'000'000 : 30'000);
  });
}

// Each kernel's time.

PACELINE_TEST_F(Effect, small_kernel) {
  measure_with([&](cudaStream_t stream) {
    spin<<<1, 1, 0, stream>>>(1'000'000);
    run_stage<1>(stream, is_planted ? 2000 : 1000);
  });
}

PACELINE_TEST_F(Effect, kernel_in_a_graph) {
  const auto graph = make_graph([&](cudaStream_t stream) {
    spin<<<1, 1, 0, stream>>>(1'000'000);
    is_planted ? run_stage<2>(stream, 2000) : run_stage<1>(stream, 1000);
  });
  measure_with([&](cudaStream_t stream) { check(cudaGraphLaunch(graph.get(), stream)); });
}

PACELINE_TEST_F(Effect, fused_kernels) {
  measure_with([&](cudaStream_t stream) {
    run_stage<1>(stream, is_harmless ? 4000 : 2000);
    if (!is_harmless) run_stage<2>(stream, 2000);
  });
}

PACELINE_TEST_F(Effect, moved_work) {
  measure_with([&](cudaStream_t stream) {
    run_stage<1>(stream, is_harmless ? 3000 : 1000);
    run_stage<2>(stream, is_harmless ? 1000 : 3000);
  });
}

PACELINE_TEST_F(Effect, overlapping_kernels) {
  const auto side = make_stream();
  paceline::gpu().measure([&](cudaStream_t stream) {
    stage<1><<<32, 256, 0, stream>>>(x.data(), 200'000);
    stage<2><<<32, 256, 0, side.get()>>>(x.data() + kFloats / 2, is_harmless ? 80'000 : 40'000);
  });
}

PACELINE_TEST_F(Effect, kernel_follows_data) {
  const DeviceVector<int> rounds(1, std::vector{static_cast<int>(3000 + random() % 3000)});
  measure_with([&](cudaStream_t stream) {
    spin<<<1, 1, 0, stream>>>(1'000'000);
    iterate<<<1, 32, 0, stream>>>(x.data(), rounds.data());
  });
}

PACELINE_TEST_F(Effect, early_launches) { paceline::gpu().measure(chain); }

PACELINE_TEST_F(Effect, early_launches_in_a_graph) {
  const auto graph = make_graph(chain);
  paceline::gpu().measure(
      [&](cudaStream_t stream) { check(cudaGraphLaunch(graph.get(), stream)); });
}

// Waits, and the default stream.

PACELINE_TEST_F(Effect, waits_for_its_stream) {
  measure_with([](cudaStream_t stream) {
    if (is_planted) check(cudaStreamSynchronize(stream));
  });
}

PACELINE_TEST_F(Effect, polls) {
  measure_with([](cudaStream_t stream) {
    spin<<<1, 1, 0, stream>>>(500'000);
    while (cudaStreamQuery(stream) == cudaErrorNotReady && is_planted) {
    }
  });
}

PACELINE_TEST_F(Effect, downloads_to_pageable) {
  measure_with([&](cudaStream_t stream) {
    read_status(is_planted ? pageable.data() : locked.get(), x.data(), stream);
  });
}

PACELINE_TEST_F(Effect, frees) {
  const auto pool = make_pool(UINT64_MAX);
  measure_with([&](cudaStream_t stream) {
    void* scratch = nullptr;
    check(is_planted ? cudaMalloc(&scratch, 256)
                     : cudaMallocFromPoolAsync(&scratch, 256, pool.get(), stream));
    check(is_planted ? cudaFree(scratch) : cudaFreeAsync(scratch, stream));
  });
}

PACELINE_TEST_F(Effect, kernel_on_default_stream) {
  paceline::gpu().measure([&](cudaStream_t stream) { sweep(is_planted ? nullptr : stream); });
}

PACELINE_TEST_F(Effect, memset_on_default_stream) {
  measure_with([&](cudaStream_t stream) {
    check(cudaMemsetAsync(x.data(), 0, 64, is_planted ? nullptr : stream));
  });
}

// Leaks, and what only looks like one.

PACELINE_TEST_F(Effect, leaks_events) {
  leak([](cudaEvent_t* made) { return cudaEventCreate(made); }, cudaEventDestroy);
}

PACELINE_TEST_F(Effect, leaks_streams) { leak(cudaStreamCreate, cudaStreamDestroy); }

PACELINE_TEST_F(Effect, leaks_graphs) {
  leak([](cudaGraph_t* made) { return cudaGraphCreate(made, 0); }, cudaGraphDestroy);
}

PACELINE_TEST_F(Effect, leaks_pinned_memory) {
  leak([](void** made) { return cudaMallocHost(made, 4096); }, cudaFreeHost);
}

PACELINE_TEST_F(Effect, leaks_textures) {
  cudaResourceDesc floats{};
  floats.resType = cudaResourceTypeLinear;
  floats.res.linear = {x.data(), cudaCreateChannelDesc<float>(), 4096};
  const cudaTextureDesc plain{};
  leak([&](auto* made) { return cudaCreateTextureObject(made, &floats, &plain, nullptr); },
       cudaDestroyTextureObject);
}

PACELINE_TEST_F(Effect, leaks_heap) {
  std::list<std::string> log;
  measure_with([&](cudaStream_t) {
    log.emplace_back(100, 'x');
    if (!is_planted) log.clear();
  });
}

PACELINE_TEST_F(Effect, leaks_into_a_vector) {
  std::vector<std::array<char, 256>> log;
  measure_with([&](cudaStream_t) {
    log.emplace_back();
    if (!is_planted) log.clear();
  });
}

PACELINE_TEST_F(Effect, cache_fills) {
  std::map<unsigned, std::string> cache;
  measure_with([&, key = 0U](cudaStream_t) mutable {
    if (is_harmless) cache[key++ % 500].assign(2000, 'x');
  });
}

PACELINE_TEST_F(Effect, cache_fills_by_chance) {
  std::map<unsigned, std::string> cache;
  measure_with([&](cudaStream_t) {
    if (is_harmless) cache[random() % 300].assign(2000, 'x');
  });
}

PACELINE_TEST_F(Effect, pool_of_events_fills) {
  std::deque<std::shared_ptr<CUevent_st>> pool;
  measure_with([&](cudaStream_t) {
    pool.push_back(make_event());
    if (pool.size() > (is_harmless ? 256 : 0)) pool.pop_front();
  });
}

PACELINE_TEST_F(Effect, handles_come_lazily) {
  std::array<std::shared_ptr<CUstream_st>, 32> streams;
  std::generate(streams.begin(), streams.end(),
                [] { return is_harmless ? nullptr : make_stream(); });
  measure_with([&, calls = 0U](cudaStream_t) mutable {
    if (auto& next = streams.at(calls++ % streams.size()); !next) next = make_stream();
  });
}
