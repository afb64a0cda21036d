#include "model/gauges.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "model/kernel_times.hpp"

namespace paceline {
namespace {

template <Metric metric>
Number read_median(const Measurement& process) {
  const std::vector<double>& samples = process.samples_us[metric];
  return samples.empty() ? Number() : median(samples);
}

Number read_host_wall(const Measurement& process) {
  return is_host_case(process.samples_us) ? read_median<Metric::wall>(process) : Number();
}

Number read_overhead(const Measurement& process) {
  const Number wall_us = read_median<Metric::wall>(process);
  return wall_us && !is_host_case(process.samples_us) ? *wall_us - busy_us(process) : Number();
}

template <Metric metric>
Number read_tail(const Measurement& process) {
  const Number mean = mean_us(process, metric);
  if (!mean || !is_mean_quiet(process, metric)) return std::nullopt;
  return std::max(0.0, *mean - median(process.samples_us[metric]));
}

Number read_transfer_bytes(const Measurement& process) {
  const Number& copied = process.gauges.of(kBytesCopied);
  if (process.gauges.has(kTransferBytes) || !copied) return process.gauges.of(kTransferBytes);
  return process.samples_us[Metric::transfer].empty() ? 0 : *copied;
}

/// A command that gives many samples need not state it.
Number read_rare_calls(const Measurement& process) {
  constexpr std::size_t kFewestSamples = 100;
  Number added_us = process.gauges.of(kRareCalls);
  if (added_us) return added_us;
  for (const std::vector<double>& samples : process.samples_us.values) {
    if (samples.size() >= kFewestSamples)
      added_us = std::max(added_us, Number(added_by_slow_calls_us(samples)));
  }
  return added_us;
}

Number read_clock(const Measurement& process) { return process.sm_mhz; }
Number read_power_limit(const Measurement& process) { return process.device.power_limit_w; }

constexpr Unit kUs = Unit::microseconds;
constexpr bool kNoisy = false;
constexpr bool kExact = true;
constexpr Tolerance kLeak{1, 0};
constexpr Tolerance kCopied{0.10, 64e3};
constexpr Tolerance kHeld{0.10, 1e6};
constexpr const char* kSlowCalls = "some calls are much slower";

// A new count or size needs only its key, unit, tolerance and noun. The measurements behind the
// tolerances are of H100 and H200 cards; bench/replay.py scores any change.
// clang-format off
constexpr Gauge kGauges[]{
  // Moved buffers change most cases by under 3%. An empty kernel takes 0.54 to 0.67 us on H200s.
  {kGpu, kUs, {0.03, 0.2}, {"gpu"}, Rule::band, kNoisy, {}, read_median<Metric::gpu>},
  // A clock that is off by more than this is not wandering.
  {kClock, Unit::count, {0.03, 0}, {"SM clock"}, Rule::condition, kNoisy, kGpu, read_clock},
  {kPowerLimit, Unit::count, {}, {"power limit"}, Rule::condition, kExact, kGpu, read_power_limit},
  // A kind of card that keeps another's times was this much slower than they are.
  {kKindFactor, Unit::count, {}, {"kind factor"}, Rule::condition, kExact, kGpu},
  // One 16 MB upload took 305 to 408 us on different hosts.
  {kTransfer, kUs, {0.50, 5}, {"transfer"}, Rule::band, kNoisy, {}, read_median<Metric::transfer>},
  // A quiet host repeats a time to a few percent. A GPU case stores its overhead instead.
  {kWall, kUs, {0.10, 0}, {"wall"}, Rule::band, kNoisy, {}, read_host_wall},
  // What `gpu` and `transfer` leave of `wall`. A launch costs 4.6 to 8.3 us on different hosts.
  {kOverhead, kUs, {1, 10}, {"overhead"}, Rule::band, kNoisy, {}, read_overhead},

  // Of the gauges that fail a case, the first in this table leads its report.
  // Any leak fails where there was none.
  {kLeakedPool, Unit::bytes, kLeak,
   {"leaked tensors", nullptr, "each call leaks memory of PyTorch or CuPy"}},
  {kLeakedBytes, Unit::bytes, kLeak,
   {"leaked memory", "leaked", "each call leaks device memory"}},
  {kLeakedPinned, Unit::bytes, kLeak,
   {"leaked pinned memory", "leaked pinned", "each call leaks pinned memory"}},
  {kLeakedStreams, Unit::count, kLeak,
   {"leaked streams", nullptr, "each call leaks streams"}},
  {kLeakedEvents, Unit::count, kLeak, {"leaked events", nullptr, "each call leaks events"}},
  {kLeakedGraphs, Unit::count, kLeak, {"leaked graphs", nullptr, "each call leaks graphs"}},
  {kLeakedObjects, Unit::count, kLeak,
   {"leaked objects", nullptr, "each call leaks textures, arrays, pools or modules"}},
  {kLeakedHeap, Unit::bytes, kLeak,
   {"leaked heap", nullptr, "each call leaks memory of the host's heap"}},
  {kWaits, Unit::count, {},
   {"waits", nullptr, "the host waits for the GPU more often"},
   Rule::count},
  // It fails only where there was none.
  {kDefaultStream, Unit::count, {1e9, 0},
   {"the default stream", "default stream", "work left its stream for the default one", nullptr,
    "operations on the default stream"}},
  // What the library did in a traced test.
  {kSpillBytes, Unit::bytes, {}, {"local memory", nullptr, "a kernel spills more"}},
  {kCopies, Unit::count, {}, {"copies", nullptr, "more copies"}},
  {kFills, Unit::count, {}, {"fills", nullptr, "more fills"}},
  {kKernelLaunches, Unit::count, {}, {"launches", nullptr, "more launches"}},
  {kDriverAllocations, Unit::count, {}, {"allocations", nullptr, "more allocations"}},
  {kUploadedBytes, Unit::bytes, kCopied, {"bytes to the device", nullptr, "more is uploaded"}},
  {kDownloadedBytes, Unit::bytes, kCopied, {"bytes to the host", nullptr, "more is downloaded"}},
  {kDeviceCopyBytes, Unit::bytes, kCopied,
   {"bytes within the device", nullptr, "more is copied on the device"}},
  {kAllocatedBytes, Unit::bytes, kHeld, {"bytes allocated", nullptr, "more is allocated"}},
  // It holds the test's own tensors too, which may be most of it.
  {kPoolBytes, Unit::bytes, {0.02, 1e6}, {"bytes of all tensors", nullptr, "more tensor memory"}},
  {kBusyUs, kUs, {0.15, 2}, {"GPU time"}, Rule::limit, kNoisy},
  // These tolerances are of the mean. On a quiet card it lies within 2% of the median.
  {kGpuTail, kUs, {0.25, 2},
   {"slow calls", "mean gpu", kSlowCalls, "some calls are much slower: mean gpu",
    "mean gpu above the median"},
   Rule::tail, kNoisy, {}, read_tail<Metric::gpu>},
  {kWallTail, kUs, {0.25, 10},
   {"slow calls", "mean wall", kSlowCalls, "some calls are much slower: mean wall",
    "mean wall above the median"},
   Rule::tail, kNoisy, {}, read_tail<Metric::wall>},
  {kRareCalls, kUs, {0.25, 10},
   {"rare slow calls", "mean wall", kSlowCalls, "rare calls are far slower: mean wall",
    "added by rare slow calls"},
   Rule::rare, kNoisy, {}, read_rare_calls},
  {kTransferBytes, Unit::bytes, kCopied,
   {"bytes copied", "copied", "more is copied between host and device",
    "copied between host and device:"},
   Rule::copied, kExact, {}, read_transfer_bytes},
  {kPeakBytes, Unit::bytes, kHeld, {"peak device memory", "peak memory"}},
  {kPoolPeakBytes, Unit::bytes, kHeld, {"peak memory of PyTorch or CuPy", "allocator peak"}},
  // The floor is for all of a kernel's launches; judge/thresholds.hpp has that for each.
  {kKernelTime, kUs, {0.15, 2}, {"kernel", "one kernel"}, Rule::kernel, kNoisy},
  // The part of a call that is not launching follows the cost of a launch to within this.
  {kWallInLaunches, Unit::count, {0.20, 1},
   {"host time", "wall", "the whole call is slower", "wall", "host time in launches"},
   Rule::call, kNoisy},
  // This tolerance only says what a gain is. The limit is a share of the whole call.
  {kSteadyOverhead, kUs, {0.5, 10},
   {"steady host time", "wall", "the whole call is slower", "wall at its best", "steady overhead"},
   Rule::steady, kNoisy},
  // A first call loads modules and touches fresh pages.
  {kFirstCall, kUs, {0.50, 3e3},
   {"the first call", "first call", "the first call is slower", "the first call takes"},
   Rule::limit, kNoisy},
  // The test states its counter's tolerance.
  {kCounter, Unit::count, {}, {"counter"}},

  // `operations` is kernels, memsets and copies together. A whole graph is one of `launch_calls`.
  {kOperations, Unit::count, {}, {"operations"}, Rule::hint},
  {kLaunches, Unit::count, {}, {"launches"}, Rule::hint},
  {kBytesCopied, Unit::count, {}, {"bytes copied"}, Rule::hint},
  {kSynchronizations, Unit::count, {}, {"synchronizations"}, Rule::hint},
  {kAllocations, Unit::count, {}, {"allocations"}, Rule::hint},
  {kLaunchCalls, Unit::count, {}, {"launch calls"}, Rule::hint},

  // A kernel, as the compiler describes it. `block` is the size that occupancy is taken at.
  {kStackBytes, Unit::bytes, {}, {"stack", "local bytes", "more local memory"}, Rule::spill},
  {kLocalBytes, Unit::bytes, {}, {"local memory"}, Rule::spill, kExact, kStackBytes},
  {kRegisters, Unit::count, {}, {"registers", nullptr, "registers cost occupancy"},
   Rule::occupancy},
  {kSharedBytes, Unit::bytes, {}, {"shared memory", "shared bytes", "shared bytes cost occupancy"},
   Rule::occupancy, kExact, kRegisters},
  {kBlock, Unit::count, {}, {"block"}, Rule::occupancy, kExact, kRegisters},
};
// clang-format on

/// What is stored of a gauge that `numbers` of so many processes had.
std::vector<double> to_store(const Gauge& gauge, std::vector<double> numbers,
                             std::size_t processes) {
  constexpr int kDigits = 4;
  if (gauge.rule == Rule::band) {
    for (double& number : numbers) number = round_to_digits(number, kDigits);
    return numbers.size() == processes ? numbers : std::vector<double>();
  }
  std::sort(numbers.begin(), numbers.end());
  if (gauge.rule == Rule::count || gauge.rule == Rule::kernel)
    return {round_to_digits(2 * numbers.back() - numbers.front(), gauge.is_exact ? 15 : kDigits)};
  if (gauge.is_exact) return {numbers.back()};
  if (gauge.rule == Rule::steady)
    return {round_to_digits(numbers[numbers.size() >= kQuorum ? 1 : 0], kDigits)};
  // Where one call in five is slow by chance, the tail of 30 samples ranges from 8 to 65 us.
  const bool takes_high =
      (gauge.rule == Rule::tail || gauge.rule == Rule::rare) && numbers.size() >= kQuorum;
  return {round_to_digits(takes_high ? numbers.end()[-2] : median(numbers), kDigits)};
}

bool covers(std::string_view name, std::string_view key) {
  return starts_with(key, name) && is_gate(gauge_of(key)) &&
         (key.size() == name.size() || contains(":_< ", key.substr(name.size(), 1)));
}

std::optional<std::string> member_of(std::string_view family, std::string_view key) {
  if (!starts_with(key, family)) return std::nullopt;
  return std::string(key.substr(family.size()));
}

Values all_values_of(const Processes& processes, bool of_ignored) {
  std::map<std::string, std::vector<double>, std::less<>> all;
  for (const Measurement* process : processes) {
    for (const Gauge& gauge : kGauges) {
      const Number number = gauge.read == nullptr ? Number() : gauge.read(*process);
      if (number) all[std::string(gauge.key)].push_back(*number);
    }
    for (const auto& [key, number] : process->gauges) {
      if (number && gauge_of(key).read == nullptr) all[key].push_back(*number);
    }
    for (const KernelTime& each : kernel_times(*process)) {
      if (each.has_gauge) all[each.key].push_back(each.kernel.time_us);
    }
  }
  // A process without copies took no time for them.
  if (const auto copies = all.find(kTransfer); copies != all.end()) {
    copies->second.clear();
    for (const Measurement* each : processes)
      copies->second.push_back(read_gauge(*each, kTransfer).value_or(0));
  }
  Values values;
  for (auto& [key, numbers] : all) {
    if (is_ignored(*processes.front(), key) != of_ignored) continue;
    numbers = to_store(gauge_of(key), std::move(numbers), processes.size());
    if (!numbers.empty()) values.emplace(key, std::move(numbers));
  }
  return values;
}

}  // namespace

double upper_limit(double figure, const Tolerance& tolerance) {
  return std::max(figure * (1 + tolerance.share), figure + tolerance.floor);
}

const Gauge* find_gauge(std::string_view key) {
  for (const Gauge& gauge : kGauges) {
    if (gauge.key.back() == ':' ? starts_with(key, gauge.key) : key == gauge.key) return &gauge;
  }
  return nullptr;
}

const Gauge& gauge_of(std::string_view key) {
  const Gauge* gauge = find_gauge(key);
  if (gauge == nullptr) throw std::logic_error(std::string(key) + " is not in the table of gauges");
  return *gauge;
}

std::string group_of(std::string_view key) {
  const std::string_view group = gauge_of(key).group;
  return std::string(group.empty() ? key : group);
}

std::optional<std::string> counter_of(std::string_view key) { return member_of(kCounter, key); }
std::optional<std::string> kernel_of(std::string_view key) { return member_of(kKernelTime, key); }

bool is_ignored(const std::vector<std::string>& names, std::string_view key) {
  return std::any_of(names.begin(), names.end(), [&](auto& name) { return covers(name, key); });
}

bool is_ignored(const Measurement& process, std::string_view key) {
  return is_ignored(process.limits.ignore, key);
}

const std::string& checked_gauge_name(const std::string& name) {
  std::vector<std::string> known;
  bool is_known = false;
  for (const Gauge& gauge : kGauges) {
    if (!is_gate(gauge)) continue;
    const bool is_family = gauge.key.back() == ':';
    known.push_back(std::string(gauge.key) + (is_family ? "NAME" : ""));
    is_known = is_known || (is_family && starts_with(name, gauge.key) ? name != gauge.key
                                                                      : covers(name, gauge.key));
  }
  // The name of a metric would cover only its mean.
  const Gauge* time = find_gauge(name + "_us");
  if (is_known && (time == nullptr || is_gate(*time))) return name;
  throw Error("\"" + name + "\" is no gauge that can be ignored. Those are: " + join(known, ", ") +
              ". For a median time, set a tolerance");
}

std::vector<std::string> in_table_order(std::vector<std::string> keys) {
  std::vector<std::pair<const Gauge*, std::string>> rows;
  rows.reserve(keys.size());
  for (std::string& key : keys) rows.emplace_back(&gauge_of(key), std::move(key));
  std::sort(rows.begin(), rows.end());
  for (std::size_t i = 0; i < rows.size(); ++i) keys[i] = std::move(rows[i].second);
  return keys;
}

Number read_gauge(const Measurement& process, std::string_view key) {
  const auto read = gauge_of(key).read;
  return read == nullptr ? process.gauges.of(key) : read(process);
}

bool is_leak(std::string_view key) { return starts_with(key, "leaked_"); }

Values values_of(const Processes& processes) { return all_values_of(processes, false); }
Values ignored_values_of(const Processes& processes) { return all_values_of(processes, true); }

}  // namespace paceline
