#include "judge/trace_times.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "judge/thresholds.hpp"
#include "model/kernel_times.hpp"

namespace paceline {
namespace {

KernelReading reading_of(std::string key, double now_us, double baseline_us, double launches,
                         const Number& tolerance_percent) {
  Tolerance tolerance = gauge_of(kKernelTime).tolerance;
  if (tolerance_percent) tolerance.share = *tolerance_percent / 100;
  tolerance.floor = std::max(tolerance.floor, kTracedLaunchFloorUs * launches);
  return {std::move(key), now_us, baseline_us, upper_limit(baseline_us, tolerance)};
}

KernelReading read_all(const Values& known, const Measurement& run, const Number& percent) {
  const auto gain_us = [&](const Kernel& each) {
    return each.time_us - known.number(kernel_key(each.name)).value_or(0);
  };
  const Kernel& lead = *std::max_element(run.kernels.begin(), run.kernels.end(),
                                         [&](auto& a, auto& b) { return gain_us(a) < gain_us(b); });
  KernelReading all = reading_of(kernel_key(lead.name), kernel_gauges(run).of(kBusyUs).value_or(0),
                                 known.number(kBusyUs).value_or(0),
                                 run.gauges.of(kKernelLaunches).value_or(0), percent);
  all.is_launched_alike = false;
  return all;
}

std::vector<KernelReading> read_each(const Values& known, const Measurement& run,
                                     const Number& percent) {
  std::vector<KernelReading> readings;
  double won_us = 0;
  for (const Kernel& kernel : run.kernels) {
    const std::string key = kernel_key(kernel.name);
    const Number was_us = known.number(key);
    if (!was_us) continue;
    readings.push_back(reading_of(key, kernel.time_us, *was_us, kernel.launches, percent));
    if (*was_us > reading_of({}, 0, kernel.time_us, kernel.launches, percent).limit_us)
      won_us += *was_us - kernel.time_us;
  }
  for (KernelReading& each : readings) {  // Time that only moved between kernels is no loss.
    if (each.now_us > each.limit_us) each.now_us = std::max(each.baseline_us, each.now_us - won_us);
  }
  return readings;
}

}  // namespace

Readings kernel_gauges(const Measurement& run) {
  Readings gauges;
  if (run.traced.is_untimed) return gauges;
  for (const Kernel& kernel : run.kernels) {
    if (gauges.size() < kMostTimedKernels) gauges[kernel_key(kernel.name)] = kernel.time_us;
  }
  gauges[kBusyUs] = run.gauges.of(kBusyUs).value_or(0);
  return gauges;
}

std::vector<KernelReading> read_kernels(const Reference& reference,
                                        const std::vector<Measurement>& runs,
                                        const Number& tolerance_percent) {
  const Values& known = reference.values;
  const Traced& was = reference.traced;
  if (!known.has(kBusyUs)) return {};
  std::vector<KernelReading> fastest;
  std::optional<KernelReading> all;
  for (const Measurement& run : runs) {
    if (run.traced.is_untimed || run.kernels.empty()) continue;
    if (run.traced.kernels != was.kernels) {
      const KernelReading own = read_all(known, run, tolerance_percent);
      if (!all || own.now_us < all->now_us) all = own;
      continue;
    }
    for (KernelReading& each : read_each(known, run, tolerance_percent)) {
      each.is_launched_alike = run.traced.shapes == was.shapes;
      const auto same = std::find_if(fastest.begin(), fastest.end(),
                                     [&](auto& other) { return other.key == each.key; });
      if (same == fastest.end()) {
        fastest.push_back(each);
      } else if (each.now_us < same->now_us) {
        *same = each;
      }
    }
  }
  if (fastest.empty() && all) fastest = {*all};
  const auto is_left_out = [&](auto& each) { return is_ignored(runs.front(), each.key); };
  fastest.erase(std::remove_if(fastest.begin(), fastest.end(), is_left_out), fastest.end());
  return fastest;
}

void SuiteTimes::add(const Case& entry, const std::vector<Measurement>& runs,
                     const Number& tolerance_percent) {
  const Reference& reference = entry.references.front();
  if (reference.traced.test != runs.front().traced.test) return;
  for (const KernelReading& each : read_kernels(reference, runs, tolerance_percent)) {
    KernelReading& sum = sums_[each.key];
    sum.now_us += each.now_us;
    sum.baseline_us += each.baseline_us;
    sum.limit_us += each.limit_us;
    sum.is_launched_alike = sum.is_launched_alike && each.is_launched_alike;
  }
}

void SuiteTimes::finish() {
  std::vector<double> ratios;
  for (const auto& [key, sum] : sums_) {
    if (sum.is_launched_alike && sum.baseline_us > 0)
      ratios.push_back(sum.now_us / sum.baseline_us);
  }
  if (ratios.size() >= kQuorum) usual_ratio_ = std::max(1.0, median(std::move(ratios)));
}

Verdict SuiteTimes::verdict_on(const KernelReading& reading) const {
  const auto found = sums_.find(reading.key);
  const KernelReading& sum = found == sums_.end() ? reading : found->second;
  const auto is_beyond = [&](double ratio) {
    const double far_us = upper_limit(reading.limit_us, kFarBeyondInOneTest);
    return reading.now_us > ratio * (sum.now_us > ratio * sum.limit_us ? reading.limit_us : far_us);
  };
  if (is_beyond(usual_ratio_)) return Verdict::regressed;
  return is_beyond(1) ? Verdict::inconclusive : Verdict::pass;
}

}  // namespace paceline
