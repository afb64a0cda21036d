#pragma once

// The parts that measurements and baselines share.

#include "base/values.hpp"

namespace paceline {

/// The version of the protocol, of baselines and of results.
constexpr int kFormat = 1;

constexpr bool is_time(double value) { return value >= kSmallestNumber && value <= kLargestNumber; }

enum class Metric { gpu, transfer, wall };
constexpr std::array<std::string_view, 3> names(Metric /*tag*/) {
  return {"gpu", "transfer", "wall"};
}

/// A free card pauses a thread for about one tick; another process does for a millisecond. The
/// sampler and the judge share this threshold. The others are in judge/thresholds.hpp.
constexpr double kLongestFreePauseUs = 50;

/// Fixed pieces of work, timed beside a case. The first four describe the card, the rest the host.
enum class Canary { arithmetic, read, random, copy, launch, cpu, memory };
constexpr std::array<std::string_view, 7> names(Canary /*tag*/) {
  return {"arithmetic", "read", "random", "copy", "launch", "cpu", "memory"};
}

/// What one call of a body does. `operations` is its kernels, memsets and copies together.
enum class Count { operations, launches, bytes_copied, synchronizations, allocations };
constexpr std::array<std::string_view, 5> names(Count /*tag*/) {
  return {"operations", "launches", "bytes_copied", "synchronizations", "allocations"};
}

using Times = Per<Metric, std::vector<double>>;
using Counts = Per<Count, Number>;
using Canaries = Per<Canary, Number>;
using CanaryTimes = Per<Canary, std::vector<double>>;

/// What one kernel did in one call of a body.
struct Kernel {
  std::string name;
  double launches = 0;
  double time_us = 0;  ///< The median, over the samples, of all its launches together.
  std::vector<double> grid;
  std::vector<double> block;
  Number registers;
  Number shared_bytes;
  Number local_bytes;
  Extra extra;
};

/// How a case was measured. Times are comparable only where all of it agrees.
struct Setup {
  std::string timer;
  std::string cache;  ///< "cold", or empty for a warm cache.
  bool sustained = false;
  Number bytes;
  Number flops;
  std::string build_type;
  Number sm_count;
};

/// Versions that may differ from the baseline's. A report names the difference.
struct Software {
  std::string driver;
  std::string toolkit;
  std::string cupti;
};

}  // namespace paceline
