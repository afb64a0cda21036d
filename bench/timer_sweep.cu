// Holds `gpu` against the untraced time, over block sizes, grid sizes and lengths, with overlap and
// graphs. It fails where the two differ by more than 1%, and 1 us for each kernel.

#include <cstdio>
#include <paceline/paceline.hpp>

#include "timing.cuh"

namespace {

constexpr unsigned kMostThreads = 1U << 26;

using Body = std::function<void(cudaStream_t)>;

__global__ void count_down(float* x, unsigned rounds) {
  float value = static_cast<float>(threadIdx.x);
  while (rounds-- > 0) value = value * 0.999F + 1;
  if (value < 0) *x = value;
}

/// The first start and the last end of some blocks, by the GPU's own clock.
__device__ unsigned long long span_ns[2];

/// Stamps the span from the blocks that can be the first or the last.
__global__ void stamped(float* x, long spin_ns) {
  const auto now_ns = [] {
    unsigned long long time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    const unsigned long long start = now_ns();
    atomicMin(&span_ns[0], start);
    while (now_ns() - start < spin_ns) {
    }
  }
  float& own = x[blockIdx.x * blockDim.x + threadIdx.x];
  own = own * 0.999F + 1;
  if (threadIdx.x == 0 && blockIdx.x + 64 >= gridDim.x) atomicMax(&span_ns[1], now_ns());
}

Body spinning(long duration_ns) {
  return [=](cudaStream_t stream) { spin<<<1, 1, 0, stream>>>(duration_ns); };
}

void hold(const std::string& label, int kernels, const Body& body, double true_us) {
  const double gpu_us = paceline::gpu(label).measure(body).gpu_us;
  std::printf("sweep | %s | %.2f | %.2f | %+.2f |\n", label.c_str(), true_us, gpu_us,
              gpu_us - true_us);
  EXPECT_NEAR(gpu_us, true_us, std::max(0.01 * true_us, 1.0 * kernels)) << label;
}

/// Back to back, the GPU idles between two launches, and `gpu` does not count that. The gap is
/// taken from a kernel of one thread, which tracing does not slow.
void hold_true(const std::string& label, int kernels, const Body& body, int launches = 1) {
  static const double gap_us = [] {
    const Body one = spinning(10'000);
    return untraced_us(one) - paceline::gpu("gap").measure(one).gpu_us;
  }();
  hold(label, kernels, body, untraced_us(body) - launches * gap_us);
}

/// Kernels that overlap start in another order when calls queue up, so single calls are stamped.
double stamped_us(const Body& body) {
  const auto stream = make_stream();
  std::array<double, 15> times_us{};
  for (double& time_us : times_us) {
    std::array<unsigned long long, 2> span{~0ULL, 0};
    check(cudaMemcpyToSymbol(span_ns, span.data(), sizeof span));
    check(cudaDeviceSynchronize());
    body(stream.get());
    check(cudaDeviceSynchronize());
    check(cudaMemcpyFromSymbol(span.data(), span_ns, sizeof span));
    time_us = static_cast<double>(span[1] - span[0]) / 1e3;
  }
  std::sort(times_us.begin(), times_us.end());
  return times_us[times_us.size() / 2];
}

class Sweep : public testing::Test {
 protected:
  Body streaming(unsigned threads, unsigned block) const {
    return [=, x = x_.data()](cudaStream_t stream) {
      scale<<<threads / block, block, 0, stream>>>(x);
    };
  }

  Body computing(unsigned threads, unsigned block, unsigned rounds) const {
    return [=, x = x_.data()](cudaStream_t stream) {
      count_down<<<threads / block, block, 0, stream>>>(x, rounds);
    };
  }

  Body stamping(unsigned threads, unsigned first, long spin_ns) const {
    return [=, x = x_.data() + first](cudaStream_t stream) {
      stamped<<<threads / 512, 512, 0, stream>>>(x, spin_ns);
    };
  }

 private:
  DeviceVector<float> x_{kMostThreads, std::vector<float>{1}};
};

Body side_by_side(const Body& left, const Body& right) {
  return [=, side = make_stream(), fork = make_event(), join = make_event()](cudaStream_t stream) {
    check(cudaEventRecord(fork.get(), stream));
    check(cudaStreamWaitEvent(side.get(), fork.get()));
    left(stream);
    right(side.get());
    check(cudaEventRecord(join.get(), side.get()));
    check(cudaStreamWaitEvent(stream, join.get()));
  };
}

Body in_a_row(const Body& step, int steps) {
  return [=](cudaStream_t stream) {
    for (int i = 0; i < steps; ++i) step(stream);
  };
}

Body as_graph(const Body& body) {
  return [graph = make_graph(body)](cudaStream_t stream) {
    check(cudaGraphLaunch(graph.get(), stream));
  };
}

}  // namespace

PACELINE_TEST_F(Sweep, Shapes) {
  for (const unsigned block : {64U, 128U, 256U, 512U, 1024U}) {
    for (const int power : {18, 21, 24, 26}) {
      const std::string shape = std::to_string(block) + " x 2^" + std::to_string(power);
      hold_true("stream " + shape, 1, streaming(1U << power, block));
      if (power == 21 || power == 26) continue;
      for (const unsigned rounds : {0U, 30U, 300U})
        hold_true(std::to_string(rounds) + " rounds " + shape, 1,
                  computing(1U << power, block, rounds));
    }
  }
}

PACELINE_TEST_F(Sweep, Lengths) {
  for (const long us : {1, 10, 100, 1000})
    hold_true("spin " + std::to_string(us), 1, spinning(1000 * us));
}

PACELINE_TEST_F(Sweep, Rows) {
  for (const auto& [kernels, threads] :
       {std::pair{1, kMostThreads / 2}, {4, kMostThreads / 2}, {10, 1U << 21}}) {
    const Body body = in_a_row(streaming(threads, 512), kernels);
    hold_true("row of " + std::to_string(kernels), kernels, body, kernels);
    hold_true("graph of " + std::to_string(kernels), kernels, as_graph(body));
  }
}

PACELINE_TEST_F(Sweep, Overlap) {
  constexpr unsigned kHalf = kMostThreads / 2;
  const Body half = stamping(kHalf, 0, 0);
  // A kernel runs a little before its first stamp and after its last.
  const double margin_us = paceline::gpu("alone").measure(half).gpu_us - stamped_us(half);
  std::printf("margin %.2f\n", margin_us);
  const std::vector<std::pair<std::string, Body>> bodies{
      {"two streaming", side_by_side(half, stamping(kHalf, kHalf, 0))},
      {"a short spin, then streaming", side_by_side(stamping(512, kHalf, 50'000), half)},
      {"streaming, then a short spin", side_by_side(half, stamping(512, kHalf, 50'000))},
      {"a long spin, then streaming", side_by_side(stamping(512, kHalf, 300'000), half)}};
  for (const auto& [label, body] : bodies) {
    hold(label, 2, body, stamped_us(body) + margin_us);
    const Body graph = as_graph(body);
    hold("graph: " + label, 2, graph, stamped_us(graph) + margin_us);
  }
}
