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

void hold_true(const std::string& label, int kernels, const Body& body) {
  const double gpu_us = paceline::gpu(label).measure(body).gpu_us;
  const double true_us = untraced_us(body);
  std::printf("sweep | %s | %.2f | %.2f | %+.2f |\n", label.c_str(), true_us, gpu_us,
              gpu_us - true_us);
  EXPECT_NEAR(gpu_us, true_us, std::max(0.01 * true_us, 1.0 * kernels)) << label;
}

class Sweep : public testing::Test {
 protected:
  Body streaming(unsigned threads, unsigned block, unsigned first = 0) const {
    return [=, x = x_.data() + first](cudaStream_t stream) {
      scale<<<threads / block, block, 0, stream>>>(x);
    };
  }

  Body computing(unsigned threads, unsigned block, unsigned rounds) const {
    return [=, x = x_.data()](cudaStream_t stream) {
      count_down<<<threads / block, block, 0, stream>>>(x, rounds);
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

Body spinning(long duration_ns) {
  return [=](cudaStream_t stream) { spin<<<1, 1, 0, stream>>>(duration_ns); };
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

PACELINE_TEST_F(Sweep, Compositions) {
  const Body half = streaming(kMostThreads / 2, 512);
  const Body other_half = streaming(kMostThreads / 2, 512, kMostThreads / 2);
  const std::vector<std::tuple<std::string, int, Body>> bodies{
      {"one kernel", 1, half},
      {"four in a row", 4, in_a_row(half, 4)},
      {"ten small in a row", 10, in_a_row(streaming(1U << 21, 256), 10)},
      {"two side by side", 2, side_by_side(half, other_half)},
      {"beside a short spin", 2, side_by_side(spinning(50'000), half)},
      {"before a short spin", 2, side_by_side(half, spinning(50'000))},
      {"beside a long spin", 2, side_by_side(spinning(300'000), half)}};
  for (const auto& [label, kernels, body] : bodies) {
    hold_true(label, kernels, body);
    hold_true("graph, " + label, kernels, as_graph(body));
  }
}
