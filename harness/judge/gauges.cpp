#include "judge/gauges.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "judge/limits.hpp"

namespace paceline {
namespace {

Number tail_us(const Measurement& process, Metric metric) {
  // A mean on the host's clock holds every wait for a core, so those must be known to be few.
  const bool is_traced = metric == Metric::gpu && process.setup.timer == "cupti";
  if (!is_traced && process.cpu_wait_percent.value_or(100) > kMostTailWaitPercent)
    return std::nullopt;
  const Number mean = mean_us(process, metric);
  return mean ? Number(std::max(0.0, *mean - median(process.samples_us[metric]))) : mean;
}

bool is_tail(Gauge gauge) { return gauge == Gauge::gpu_tail_us || gauge == Gauge::wall_tail_us; }

/// The most that a gauge of a case that takes `time_us` may be, at a share of its tolerance.
double limit_of(Gauge gauge, double value, double time_us, double share) {
  Tolerance tolerance = tolerance_of(gauge).value_or(kCallTolerance);
  if (gauge == Gauge::wall_in_launches) tolerance.floor_us = 1;
  if (is_tail(gauge)) {
    tolerance = gauge == Gauge::gpu_tail_us ? kGpuTailTolerance : kWallTailTolerance;
    tolerance.floor_us = std::max(tolerance.floor_us, value);
  }
  const double base_us = is_tail(gauge) ? time_us : 0;
  return value + share * (upper_limit(base_us + value, tolerance) - base_us - value);
}

double stored_value(Gauge gauge, std::vector<double> values) {
  std::sort(values.begin(), values.end());
  if (is_size(gauge)) return values.back();
  // Where one call in five is slow by chance, the tail of 30 samples ranges from 8 to 65 us.
  return round_to_digits(
      is_tail(gauge) && values.size() >= kQuorum ? values[values.size() - 2] : median(values), 4);
}

}  // namespace

bool is_size(Gauge gauge) {
  return gauge == Gauge::transfer_bytes || gauge == Gauge::leaked_bytes ||
         gauge == Gauge::peak_bytes;
}

Number mean_us(const Measurement& process, Metric metric) {
  const std::vector<double>& samples = process.samples_us[metric];
  if (samples.size() < kFewestForMean) return std::nullopt;
  return trimmed_mean(samples, 1 + (samples.size() - 1) / kSamplesPerStray);
}

Number gauge_of(const Measurement& process, Gauge gauge) {
  if (gauge == Gauge::gpu_tail_us) return tail_us(process, Metric::gpu);
  if (gauge == Gauge::wall_tail_us) return tail_us(process, Metric::wall);
  const Number& copied = process.counts[Count::bytes_copied];
  if (gauge == Gauge::transfer_bytes && !process.gauges[gauge] && copied)
    return process.samples_us[Metric::transfer].empty() ? 0 : *copied;
  return process.gauges[gauge];
}

Gauges gauges_of(const Processes& processes) {
  Gauges gauges;
  for (const Gauge gauge : every<Gauge>()) {
    std::vector<double> values;
    for (const Measurement* process : processes) {
      if (const Number value = gauge_of(*process, gauge)) values.push_back(*value);
    }
    if (values.empty()) continue;
    gauges[gauge] = stored_value(gauge, std::move(values));
  }
  for (const Measurement* process : processes) {
    for (const auto& [name, value] : process->gauges.counters)
      gauges.counters[name] = std::max(gauges.counters[name], value);
  }
  return gauges;
}

std::optional<Tolerance> tolerance_of(Gauge gauge) {
  switch (gauge) {
    case Gauge::transfer_bytes:
      return kTransferBytesTolerance;
    case Gauge::leaked_bytes:
      return kLeakTolerance;
    case Gauge::peak_bytes:
      return kPeakTolerance;
    case Gauge::first_call_us:
      return kFirstCallTolerance;
    default:
      return std::nullopt;
  }
}

Tolerance counter_tolerance(const Measurement& process, const std::string& name) {
  const auto& percents = process.limits.counter_tolerance_percent;
  const auto own = percents.find(name);
  return {own == percents.end() ? 0 : own->second / 100, 0};
}

Gauges gauges_beside(const Processes& processes, const Limits& limits) {
  Gauges gauges = gauges_of(processes);
  Number& launches = gauges[Gauge::wall_in_launches];
  const double slower = median_us(processes, Metric::wall) /
                        limits.levels[Figure::wall][Statistic::typical].value_or(kLargestNumber);
  if (!(launches > 0) || slower <= 1) return gauges;
  // On the host of those limits, launching was cheaper, and the rest of the call may not have been.
  const double calls = processes.front()->counts[Count::launch_calls].value_or(0);
  const double rest = slower * std::max(0.0, 1 - calls / *launches);
  const double there = rest < 1 ? calls / (1 - rest) : kLargestNumber;
  launches = round_to_digits(std::clamp(there, *launches, *launches * slower), 4);
  return gauges;
}

Gauges tightened(const Reference& reference, const Processes& processes) {
  Gauges known = reference.gauges;
  const Gauges now = gauges_beside(processes, limits(reference));
  const Measurement& first = *processes.front();
  for (const Gauge gauge : every<Gauge>()) {
    if (!now[gauge]) continue;
    // Unless a call is mostly launching, a slower host lowers its count of launches too.
    const bool may_fall = gauge != Gauge::wall_in_launches ||
                          *now[gauge] <= upper_limit(first.counts[Count::launch_calls].value_or(0),
                                                     {kCallTolerance.share, 1});
    const double time_us =
        median(first.samples_us[gauge == Gauge::gpu_tail_us ? Metric::gpu : Metric::wall]);
    if (!known[gauge] || (may_fall && known[gauge] > limit_of(gauge, *now[gauge], time_us, 1)))
      known[gauge] = now[gauge];
  }
  for (const auto& [name, value] : now.counters) {
    double& kept = known.counters.try_emplace(name, value).first->second;
    if (kept > upper_limit(value, counter_tolerance(first, name))) kept = value;
  }
  return known;
}

std::vector<GaugeRise> risen_gauges(const Limits& bound, const Gauges& now, double share) {
  std::vector<GaugeRise> rises;
  for (const Gauge gauge : every<Gauge>()) {
    const Number& was = bound.gauges[gauge];
    const Level& level = bound.levels[gauge == Gauge::gpu_tail_us ? Figure::gpu : Figure::wall];
    if (was && (!now[gauge] ||
                now[gauge] > limit_of(gauge, *was, level[Statistic::typical].value_or(0), share)))
      rises.push_back({gauge, {}, *was, now[gauge]});
  }
  for (const auto& [name, was] : bound.gauges.counters) {
    const auto found = now.counters.find(name);
    if (found == now.counters.end()) {
      rises.push_back({{}, name, was, {}});
    } else if (found->second > was) {
      rises.push_back({{}, name, was, found->second});
    }
  }
  return rises;
}

Gauges dropped_gauges(const Gauges& known, const Measurement& process) {
  Gauges dropped;
  if (!process.gauges[Gauge::first_call_us])
    dropped[Gauge::first_call_us] = known[Gauge::first_call_us];
  for (const auto& counter : known.counters) {
    if (process.gauges.counters.count(counter.first) == 0) dropped.counters.insert(counter);
  }
  return dropped;
}

bool empty(const Gauges& gauges) { return gauges == Gauges(); }

bool operator==(const Gauges& a, const Gauges& b) {
  return a.values == b.values && a.counters == b.counters;
}

}  // namespace paceline
