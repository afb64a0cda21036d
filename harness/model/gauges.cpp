#include "model/gauges.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "model/measurement.hpp"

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

Number read_clock(const Measurement& process) { return process.sm_mhz; }
Number read_power_limit(const Measurement& process) { return process.device.power_limit_w; }

constexpr Unit kUs = Unit::microseconds;
constexpr bool kNoisy = false;
constexpr bool kExact = true;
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

  // These tolerances are of the mean. On a quiet card it lies within 2% of the median.
  {kGpuTail, kUs, {0.25, 2},
   {"slow calls", "mean gpu", kSlowCalls, "some calls are much slower: mean gpu",
    "mean gpu above the median"},
   Rule::tail, kNoisy, {}, read_tail<Metric::gpu>},
  {kWallTail, kUs, {0.25, 10},
   {"slow calls", "mean wall", kSlowCalls, "some calls are much slower: mean wall",
    "mean wall above the median"},
   Rule::tail, kNoisy, {}, read_tail<Metric::wall>},
  {kTransferBytes, Unit::bytes, {0.10, 64e3},
   {"bytes copied", "copied", "more is copied between host and device",
    "copied between host and device:"},
   Rule::copied, kExact, {}, read_transfer_bytes},
  // Any leak fails where there was none.
  {kLeakedBytes, Unit::bytes, {1, 0},
   {"leaked memory", "leaked", "each call leaks device memory", "each call leaks device memory:"}},
  {kPeakBytes, Unit::bytes, {0.10, 1e6}, {"peak device memory", "peak memory"}},
  // The part of a call that is not launching follows the cost of a launch to within this.
  {kWallInLaunches, Unit::count, {0.20, 1},
   {"host time", "wall", "the whole call is slower", "wall", "host time in launches"},
   Rule::call, kNoisy},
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

  // A kernel, as the compiler describes it. `block` is its launch bounds.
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
  if (gauge.is_exact) return {numbers.back()};
  // Where one call in five is slow by chance, the tail of 30 samples ranges from 8 to 65 us.
  const bool takes_high = gauge.rule == Rule::tail && numbers.size() >= kQuorum;
  return {round_to_digits(takes_high ? numbers.end()[-2] : median(numbers), kDigits)};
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

std::optional<std::string> counter_of(std::string_view key) {
  if (!starts_with(key, kCounter)) return std::nullopt;
  return std::string(key.substr(std::string_view(kCounter).size()));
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

Values values_of(const Processes& processes) {
  std::set<std::string_view> keys;
  for (const Gauge& gauge : kGauges) {
    if (gauge.read != nullptr) keys.insert(gauge.key);
  }
  for (const Measurement* process : processes) {
    for (const auto& each : process->gauges) keys.insert(each.first);
  }
  Values values;
  for (const std::string_view key : keys) {
    std::vector<double> numbers;
    bool is_read = false;
    for (const Measurement* process : processes) {
      const Number number = read_gauge(*process, key);
      is_read = is_read || number;
      // A process without copies took no time for them.
      if (number || key == kTransfer) numbers.push_back(number.value_or(0));
    }
    if (!is_read) continue;
    numbers = to_store(gauge_of(key), std::move(numbers), processes.size());
    if (!numbers.empty()) values.emplace(key, std::move(numbers));
  }
  return values;
}

}  // namespace paceline
