#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

struct CUstream_st;  // What `cudaStream_t` points to. No CUDA header is needed here.

namespace paceline {

/// Makes the optimizer keep `value`, and the work that produced it.
template <class T>
inline void keep(const T& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

/// The medians of one measurement, in microseconds. A metric that does not apply is zero.
struct Timing {
  double gpu_us = 0;
  double transfer_us = 0;
  double wall_us = 0;
  std::size_t samples = 0;
};

namespace detail {

using Microseconds = std::chrono::duration<double, std::micro>;

/// Calls the user's function so many times. The loop is inside, so that it can be inlined.
using Calls = std::function<void(CUstream_st* stream, std::size_t times)>;

template <class Function, class... Stream>
void call_and_keep(Function& function, Stream... stream) {
  if constexpr (std::is_void_v<decltype(function(stream...))>) {
    function(stream...);
  } else {
    keep(function(stream...));
  }
}

template <class Function>
struct Repeater {
  Function function;

  void operator()([[maybe_unused]] CUstream_st* stream, std::size_t times) {
    for (std::size_t i = 0; i < times; ++i) {
      if constexpr (std::is_invocable_v<Function&>) {
        call_and_keep(function);
      } else {
        static_assert(std::is_invocable_v<Function&, CUstream_st*>,
                      "Paceline calls a body or a reset with no argument, or with a cudaStream_t");
        call_and_keep(function, stream);
      }
    }
  }
};

/// A number that the user may or may not have given.
struct Given {
  bool given = false;
  double value = 0;
};

/// How the file that holds a test was compiled.
struct Build {
  const char* type = "";
  bool optimized = true;
};

struct Counter {
  std::string name;
  std::function<double()> read;
  double tolerance_percent = 0;
};

struct Options {
  bool on_gpu = true;
  std::string label;
  Build build;
  Calls reset;
  bool cold_cache = false;
  Given sustained_us;
  Given samples;
  Given bytes;
  Given flops;
  Given tolerance_percent;
  Given wall_tolerance_percent;
  Given budget_us;
  std::vector<std::pair<double, std::string>> at_most;
  Given max_launches;
  bool no_allocations = false;
  bool no_synchronization = false;
  Given max_memory;
  std::vector<Counter> counters;
  bool first_call = false;
  std::vector<std::string> ignore;
  bool takes_stream = false;  ///< Whether the body does.
};

Timing measure(const Options& options, const Calls& body);

}  // namespace detail

/// Describes one case, and measures it. `paceline::gpu()` and `paceline::host()` make one.
class Meter {
 public:
  Meter(bool on_gpu, std::string label, detail::Build build) {
    options_.on_gpu = on_gpu;
    options_.label = std::move(label);
    options_.build = build;
  }

  /// Runs before every call of the body, and is not timed. It takes nothing, or a `cudaStream_t`.
  template <class Function>
  Meter& reset(Function function) {
    options_.reset = detail::Repeater<Function>{std::move(function)};
    return *this;
  }

  /// Empties the GPU's L2 cache before every call.
  Meter& cold_cache() { return set(options_.cold_cache); }

  /// Measures under the power limit: runs the body back to back for this long, then samples it so.
  Meter& sustained(detail::Microseconds time = std::chrono::milliseconds(200)) {
    return set(options_.sustained_us, time.count());
  }

  /// Takes exactly this many samples. The count is automatic otherwise.
  Meter& samples(long long count) { return set(options_.samples, count); }

  /// The bytes that one call moves, for GB/s.
  template <class Number>
  Meter& bytes(Number count) {
    return set(options_.bytes, count);
  }

  /// The floating-point operations of one call, for GFLOP/s.
  template <class Number>
  Meter& flops(Number count) {
    return set(options_.flops, count);
  }

  /// How much slower than its baseline the case may be. It wins over the suite's tolerance.
  Meter& tolerance_percent(double percent) { return set(options_.tolerance_percent, percent); }

  /// How much the whole wall time may rise. It replaces the default rule for wall time.
  Meter& wall_tolerance_percent(double percent) {
    return set(options_.wall_tolerance_percent, percent);
  }

  /// Fails if a call takes longer. Needs no baseline.
  Meter& budget(detail::Microseconds time) { return set(options_.budget_us, time.count()); }

  /// Fails if a call takes over `ratio` times as long as this test's case of that label.
  Meter& at_most(double ratio, std::string label) {
    options_.at_most.emplace_back(ratio, std::move(label));
    return *this;
  }

  /// Fails if a call runs more kernels.
  Meter& max_launches(long long count) { return set(options_.max_launches, count); }

  /// Fails if a call allocates device or pinned memory.
  Meter& no_allocations() { return set(options_.no_allocations); }

  /// Fails if a call waits for the GPU, by a synchronization, a blocking copy or a free.
  Meter& no_synchronization() { return set(options_.no_synchronization); }

  /// Fails if a call holds more bytes of device memory at once, of what it allocates itself.
  template <class Number>
  Meter& max_memory(Number bytes) {
    return set(options_.max_memory, bytes);
  }

  /// Gates a number of the test's own: it may not rise over its baseline by more than the
  /// tolerance. `read` takes nothing. It runs once, untimed, after the second call of the body.
  template <class Read>
  Meter& counter(std::string name, Read read, double tolerance_percent = 0) {
    options_.counters.push_back({std::move(name),
                                 [read]() mutable { return static_cast<double>(read()); },
                                 tolerance_percent});
    return *this;
  }

  /// Gates the time of the first call too, in a process that has run no other test.
  Meter& first_call() { return set(options_.first_call); }

  /// Leaves a gauge, such as "waits", reported but not gated. It may be called again for another.
  Meter& ignore(std::string gauge) {
    options_.ignore.push_back(std::move(gauge));
    return *this;
  }

  /// Warms the body up and samples it. It takes nothing, or a `cudaStream_t`, and runs many times.
  /// If the case cannot be measured, the test ends here.
  template <class Body>
  Timing measure(Body&& body) const {
    detail::Options options = options_;
    options.takes_stream = !std::is_invocable_v<Body&>;
    return detail::measure(options, detail::Repeater<Body&>{body});
  }

 private:
  Meter& set(bool& option) {
    option = true;
    return *this;
  }

  template <class Number>
  Meter& set(detail::Given& option, Number value) {
    option = {true, static_cast<double>(value)};
    return *this;
  }

  detail::Options options_;
};

}  // namespace paceline
