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

double stored_value(Gauge gauge, std::vector<double> values) {
  std::sort(values.begin(), values.end());
  if (is_size(gauge)) return values.back();
  // Where one call in five is slow by chance, the tail of 30 samples ranges from 8 to 65 us.
  const bool is_tail = gauge == Gauge::gpu_tail_us || gauge == Gauge::wall_tail_us;
  return round_to_digits(
      is_tail && values.size() >= kQuorum ? values[values.size() - 2] : median(values), 4);
}

}  // namespace

bool is_size(Gauge gauge) {
  return gauge == Gauge::transfer_bytes || gauge == Gauge::leaked_bytes ||
         gauge == Gauge::peak_bytes;
}

Number mean_us(const Measurement& process, Metric metric) {
  const std::vector<double>& samples = process.samples_us[metric];
  if (samples.size() < kFewestForMean) return std::nullopt;
  return trimmed_mean(samples, 1 + samples.size() / kSamplesPerStray);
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

Gauges tightened(Gauges known, const Processes& processes) {
  const Gauges now = gauges_of(processes);
  // A size that varies from call to call needs every layout to show its largest.
  const bool may_fall = processes.size() >= kQuorum;
  for (const Gauge gauge : every<Gauge>()) {
    const std::optional<Tolerance> tolerance = tolerance_of(gauge);
    if (!known[gauge] || (may_fall && now[gauge] && tolerance &&
                          known[gauge] > upper_limit(*now[gauge], *tolerance)))
      known[gauge] = now[gauge];
  }
  for (const auto& [name, value] : now.counters) {
    double& kept = known.counters.try_emplace(name, value).first->second;
    if (may_fall && kept > upper_limit(value, counter_tolerance(*processes.front(), name)))
      kept = value;
  }
  return known;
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
