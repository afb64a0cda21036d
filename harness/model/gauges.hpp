#pragma once

// Every figure that a baseline holds is a gauge, and a row of the table in gauges.cpp.

#include <map>
#include <string>
#include <vector>

#include "base/values.hpp"

namespace paceline {

struct Measurement;

/// How much higher a figure may be: by the share or by the floor, whichever is more.
struct Tolerance {
  double share = 0;
  double floor = 0;
};

/// The most that is within the tolerance of a figure.
double upper_limit(double figure, const Tolerance& tolerance);

enum class Unit { microseconds, bytes, count };

/// How the judge holds a gauge against its baseline.
enum class Rule {
  limit,      ///< It may rise by its tolerance.
  count,      ///< The same, but it may follow the data. Its spread is added to what is stored.
  band,       ///< A median time. Each process's is stored, and they make a band.
  tail,       ///< How far a mean lies above its median.
  rare,       ///< What rare, far slower calls add to the mean.
  call,       ///< The whole call, in what this host pays to enqueue a launch.
  steady,     ///< The whole call at its best, less what the GPU takes.
  kernel,     ///< One kernel's time, unless that only moved there from another. Stored as `count`.
  copied,     ///< As `limit`, unless the copies take no longer.
  spill,      ///< Its group's sum may not rise.
  occupancy,  ///< Its group may not cost a kernel any warps.
  hint,       ///< It fails nothing. If it rose, less overhead passes.
  condition   ///< It is the card's, and a higher one excuses a slower card.
};

/// What reports call a gauge. The rest follows from the noun, where it is left out.
struct Words {
  const char* noun;
  const char* label = nullptr;    ///< For a table's cell.
  const char* cause = nullptr;    ///< What went wrong, without numbers.
  const char* subject = nullptr;  ///< What its number follows, if not the cause.
  const char* stored = nullptr;   ///< What a baseline's number for it is.
};

struct Gauge {
  std::string_view key;  ///< One that ends in a colon stands for all that start with it.
  Unit unit;
  Tolerance tolerance;
  Words words;
  Rule rule = Rule::limit;
  bool is_exact = true;      ///< No noise moves it.
  std::string_view group{};  ///< The gauge that it is stored and replaced with, if any.
  /// Takes it from a process. Without this, the process states it under its key.
  Number (*read)(const Measurement&) = nullptr;
};

/// Whether a gauge can fail a call by itself, beside its medians.
constexpr bool is_gate(const Gauge& gauge) {
  return gauge.rule != Rule::band && gauge.rule <= Rule::copied;
}

/// Whether its findings are of wall times.
constexpr bool is_of_whole_call(const Gauge& gauge) {
  return gauge.rule == Rule::call || gauge.rule == Rule::steady;
}

// The keys that a rule or a diagnosis has to name.
constexpr const char* kGpu = "gpu_us";
constexpr const char* kTransfer = "transfer_us";
constexpr const char* kWall = "wall_us";
constexpr const char* kOverhead = "overhead_us";
constexpr const char* kClock = "sm_mhz";
constexpr const char* kPowerLimit = "power_limit_w";
constexpr const char* kKindFactor = "kind_factor";
constexpr const char* kGpuTail = "gpu_tail_us";
constexpr const char* kWallTail = "wall_tail_us";
constexpr const char* kTransferBytes = "transfer_bytes";
constexpr const char* kLeakedBytes = "leaked_bytes";
constexpr const char* kPeakBytes = "peak_bytes";
constexpr const char* kLeakedPinned = "leaked_pinned_bytes";
constexpr const char* kLeakedHeap = "leaked_heap_bytes";
constexpr const char* kLeakedPool = "leaked_pool_bytes";
constexpr const char* kLeakedStreams = "leaked_streams";
constexpr const char* kLeakedEvents = "leaked_events";
constexpr const char* kLeakedGraphs = "leaked_graphs";
constexpr const char* kLeakedObjects = "leaked_objects";
constexpr const char* kPoolBytes = "pool_bytes";
constexpr const char* kPoolPeakBytes = "pool_peak_bytes";
constexpr const char* kWaits = "waits";
constexpr const char* kDefaultStream = "default_stream";
constexpr const char* kRareCalls = "rare_calls_us";
constexpr const char* kKernelTime = "kernel:";
constexpr const char* kWallInLaunches = "wall_in_launches";
constexpr const char* kSteadyOverhead = "steady_overhead_us";
constexpr const char* kFirstCall = "first_call_us";
constexpr const char* kCounter = "counter:";
constexpr const char* kOperations = "operations";
constexpr const char* kLaunches = "launches";
constexpr const char* kBytesCopied = "bytes_copied";
constexpr const char* kSynchronizations = "synchronizations";
constexpr const char* kAllocations = "allocations";
constexpr const char* kLaunchCalls = "launch_calls";
constexpr const char* kSpillBytes = "spill_bytes";
constexpr const char* kCopies = "copies";
constexpr const char* kFills = "fills";
constexpr const char* kKernelLaunches = "kernel_launches";
constexpr const char* kDriverAllocations = "driver_allocations";
constexpr const char* kUploadedBytes = "uploaded_bytes";
constexpr const char* kDownloadedBytes = "downloaded_bytes";
constexpr const char* kDeviceCopyBytes = "device_copy_bytes";
constexpr const char* kAllocatedBytes = "allocated_bytes";
constexpr const char* kBusyUs = "busy_us";
constexpr const char* kStackBytes = "stack_bytes";
constexpr const char* kLocalBytes = "local_bytes";
constexpr const char* kRegisters = "registers";
constexpr const char* kSharedBytes = "shared_bytes";
constexpr const char* kBlock = "block";

/// The row of a key; null if this version knows none.
const Gauge* find_gauge(std::string_view key);

/// The same for a key that is known.
const Gauge& gauge_of(std::string_view key);

/// The key of the first gauge in a gauge's group.
std::string group_of(std::string_view key);

/// The name of a test's own counter; nothing for another gauge.
std::optional<std::string> counter_of(std::string_view key);

/// The same for the kernel whose time a gauge is.
std::optional<std::string> kernel_of(std::string_view key);

/// Whether one of the names leaves a gauge ungated. A name covers each key that goes on from it
/// with another word, as `leaked` does `leaked_events`, and `kernel:scan` does `kernel:scan<int>`.
bool is_ignored(const std::vector<std::string>& names, std::string_view key);
bool is_ignored(const Measurement& process, std::string_view key);

/// Throws unless a name covers some gauge that can be ignored.
const std::string& checked_gauge_name(const std::string& name);

/// The keys in the order of the table.
std::vector<std::string> in_table_order(std::vector<std::string> keys);

/// A `T` for some gauges, by key.
template <class T>
struct ByGauge : std::map<std::string, T, std::less<>> {
  /// An empty `T` if the gauge has none.
  const T& of(std::string_view key) const {
    static const T none{};
    const auto found = this->find(key);
    return found == this->end() ? none : found->second;
  }

  bool has(std::string_view key) const { return of(key) != T{}; }

  std::vector<std::string> keys() const {
    std::vector<std::string> all;
    all.reserve(this->size());
    for (const auto& each : *this) all.push_back(each.first);
    return in_table_order(std::move(all));
  }
};

/// One process's.
using Readings = ByGauge<Number>;

/// What a baseline stores: each process's median of a time, and one number of any other gauge.
struct Values : ByGauge<std::vector<double>> {
  Number number(std::string_view key) const { return has(key) ? of(key).front() : Number(); }
};

/// A process's gauge: as it states it, or as its samples give it.
Number read_gauge(const Measurement& process, std::string_view key);

bool is_leak(std::string_view key);

/// What a reference of the processes stores.
Values values_of(const std::vector<const Measurement*>& processes);

/// What it would store besides, if they ignored nothing.
Values ignored_values_of(const std::vector<const Measurement*>& processes);

}  // namespace paceline
