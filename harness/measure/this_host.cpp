#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "base/machine.hpp"
#include "base/statistics.hpp"
#include "measure/host_sampler.hpp"

namespace paceline {
namespace {

/// Independent chains fill the core, so that a busy sibling thread slows them as it would a body.
void do_arithmetic() {
  std::array<std::uint64_t, 6> chains{1, 2, 3, 4, 5, 6};
  for (std::uint64_t i = 0; i < 8192; ++i) {
#pragma GCC unroll 6
    for (std::uint64_t& chain : chains) {
      chain = (chain ^ i) + (chain >> 3);
      asm volatile("" : "+r"(chain));  // Every compiler must emit the same scalar work.
    }
  }
}

class ThisHost : public Host {
 public:
  double now_us() override { return os::now_us(); }

  double cpu_wait_us() override { return os::thread_wait_us(); }

  Probe probe(double duration_us) override {
    const double cpu_start = os::thread_cpu_us();
    const double start = now_us();
    double rounds = 0;
    double elapsed = 0;
    do {
      do_arithmetic();
      rounds += 1;
      elapsed = now_us() - start;
    } while (elapsed < duration_us);
    const double waited = std::max(0.0, elapsed - (os::thread_cpu_us() - cpu_start));
    return {elapsed / rounds, 100 * waited / elapsed};
  }

  double time_memory_canary_us() override {
    if (memory_.empty()) memory_.assign(std::size_t{32} << 20, 1);
    std::vector<double> times(5);
    for (double& time : times) {
      const double start = now_us();
      keep(std::memchr(memory_.data(), 0, memory_.size()));
      time = now_us() - start;
    }
    return median(times);
  }

 private:
  std::vector<char> memory_;
};

}  // namespace

Host& this_host() {
  static ThisHost host;
  return host;
}

}  // namespace paceline
