#pragma once

// The parts that measurements and baselines share.

#include "base/digest.hpp"
#include "base/values.hpp"
#include "model/gauges.hpp"
#include "model/sweep.hpp"
#include "model/traced.hpp"

namespace paceline {

/// The version of the protocol and of results.
constexpr int kFormat = 1;

constexpr bool is_time(double value) { return value >= kSmallestNumber && value <= kLargestNumber; }

enum class Metric { gpu, transfer, wall };
constexpr std::array<std::string_view, 3> names(Metric /*tag*/) {
  return {"gpu", "transfer", "wall"};
}

constexpr const char* key_of(Metric metric) {
  return Per<Metric, const char*>{{kGpu, kTransfer, kWall}}[metric];
}

/// The metric of a median's key, or of its tail's.
constexpr Metric metric_of(std::string_view key) {
  if (key == kGpu || key == kGpuTail) return Metric::gpu;
  return key == kTransfer ? Metric::transfer : Metric::wall;
}

// The sampler, the gauges and the judge share these thresholds. The judge's own are in
// judge/thresholds.hpp.

/// So many processes make a reference, and tell an outlier from the rest.
constexpr std::size_t kQuorum = 5;

/// A mean takes so many samples. It leaves out the slowest of each so many: an interrupt adds up to
/// a millisecond to a sample of any length.
constexpr std::size_t kFewestForMean = 5;
constexpr std::size_t kSamplesPerStray = 30;
/// All the waits for a core may fall into the few samples of `wall`, and so into its mean.
constexpr double kMostTailWaitPercent = 5;

/// What the driver may keep of the host's heap for each operation, and malloc on top of that.
constexpr double kDriverHeapBytes = 32;
constexpr double kDriverHeapSlackBytes = 8;

/// The power limit sets in after 25 ms of heavy work or more, so samples are taken in shorter
/// bursts.
constexpr double kBurstUs = 1e4;

/// A free card pauses a thread for about one tick.
constexpr double kLongestFreePauseUs = 50;
/// A busy process holds the card for a whole time slice, which is longer than this. Work of 0.3 ms,
/// such as a display's, holds it for 0.6 ms.
constexpr double kLongestBriefPauseUs = 1000;

/// Fixed pieces of work, timed beside a case. The first four describe the card, the rest the host.
/// `host` is a GPU case's, `bus` that of one with copies, and `cpu` and `memory` a host case's.
enum class Canary { arithmetic, read, random, copy, launch, cpu, memory, host, bus };
constexpr std::array<std::string_view, 9> names(Canary /*tag*/) {
  return {"arithmetic", "read", "random", "copy", "launch", "cpu", "memory", "host", "bus"};
}

/// Whether a canary tells of the moment at which a case ran, and not of the card.
constexpr bool is_of_moment(Canary canary) {
  return canary == Canary::launch || canary == Canary::host || canary == Canary::bus;
}

/// What a call does that gates nothing, and can name the cause of a slowdown.
enum class Trait {
  graph_launches,
  pageable_bytes,        ///< Copied from or to host memory that is not pinned.
  copy_overlap_us,       ///< Time in which a kernel and a copy to or from the host both ran.
  pool_threshold_bytes,  ///< The lowest release threshold of the pools that it allocates from.
  early_launches,        ///< Kernels that started before the one ahead in their stream had ended.
  calls_per_slow_call,   ///< How rare its far slower calls are, if it has any.
  body_us,               ///< How long the body takes to return.
};
constexpr std::array<std::string_view, 7> names(Trait /*tag*/) {
  return {"graph_launches", "pageable_bytes",      "copy_overlap_us", "pool_threshold_bytes",
          "early_launches", "calls_per_slow_call", "body_us"};
}

/// The parts of a fingerprint: machine code, launch shapes, and argument bytes less addresses.
enum class Part { code, shape, arguments };
constexpr std::array<std::string_view, 3> names(Part /*tag*/) {
  return {"code", "shape", "arguments"};
}

/// What the GPU counts of one call, alike on any card of a model. An instruction is a warp's, and a
/// sector is 32 bytes that were asked of the L1 cache.
enum class WorkCounter { instructions, l1_sectors };
constexpr std::array<std::string_view, 2> names(WorkCounter /*tag*/) {
  return {"instructions", "l1_sectors"};
}

using Fingerprint = Per<Part, Digest>;
using WorkCounts = Per<WorkCounter, std::vector<double>>;  ///< A value for each call.
using Times = Per<Metric, std::vector<double>>;
using Traits = Per<Trait, Number>;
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
  Fingerprint fingerprint{};
  Number overlap_us{};  ///< How long other work ran beside it, or it waited for the kernel ahead.
};

/// Those of one of its blocks.
inline Number threads_of(const Kernel& kernel) {
  double threads = 1;
  for (const double side : kernel.block) threads *= side;
  return kernel.block.empty() || threads < 1 ? Number() : threads;
}

/// Where a body makes CUDA calls that count towards a gauge.
struct Site {
  std::string gauge;
  std::string call;      ///< Such as `cudaStreamSynchronize`.
  std::string function;  ///< The first outside CUDA's own libraries.
  std::string place;     ///< The function of those that it called, or its line of Python.
  double count = 0;
  std::string entry{};  ///< In a trace: the library's outermost function, if that is another.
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
  std::string statistic{};  ///< "median" or "mean", where another tool has reduced the samples.
  Sweep sweep{};

  // What is known of it in shared processes. These need not agree.
  bool isolated = false;  ///< It differs after other tests.
  bool untried = false;   ///< Its times were taken without a try after all earlier tests.
  bool tried = false;     ///< It had that try, and did not differ. Only results say so.
};

inline bool is_traced(const Setup& setup) { return setup.timer == kTraceTimer; }

/// Versions that may differ from the baseline's. A report names the difference.
struct Software {
  std::string driver;
  std::string toolkit;
  std::string cupti;
};

}  // namespace paceline
