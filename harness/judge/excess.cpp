#include "judge/excess.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "judge/gauges.hpp"

namespace paceline {
namespace {

/// One process's figure, and what bounds it.
struct Reading {
  double now = 0;
  double baseline = 0;
  double limit = 0;
  double excusable = 0;
  std::vector<Effect> excuses;
};

double typical_us(const Limits& limits, Figure figure) {
  return limits.levels[figure][Statistic::typical].value_or(0);
}

/// For a figure that no machine can change.
Reading exact(double now, double known, const Tolerance& tolerance) {
  const double limit = upper_limit(known, tolerance);
  return {now, known, limit, limit, {}};
}

/// Whether they come so often that the baseline's samples cannot have missed them.
bool are_slow_calls_frequent(const Measurement& process, Metric metric) {
  const std::vector<double>& samples = process.samples_us[metric];
  const double mean = mean_us(process, metric).value_or(0);
  std::vector<double> places;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples[i] > mean) places.push_back(static_cast<double>(i));
  }
  const double call_us = std::max(median(process.samples_us[Metric::wall]), median(samples));
  const double rarest =
      std::clamp(std::floor(kBurstUs / call_us), double{kFewestForMean}, kRarestSlowCall);
  const auto slow = static_cast<double>(places.size());
  return slow * rarest >= static_cast<double>(samples.size()) &&
         places.back() - places.front() <= (slow - 1) * rarest;
}

/// The mean may lie as far above the median as it did, and as far again. Whether the median itself
/// has risen is for its own band to say.
Reading read_tail(Metric metric, double known_us, const Measurement& process, const Limits& limits,
                  const Policy& policy) {
  const TestLimits& own = process.limits;
  Tolerance tolerance = metric == Metric::gpu ? kGpuTailTolerance : kWallTailTolerance;
  const Number percent = std::max(tolerance_percent_of(process, policy.tolerance_percent),
                                  metric == Metric::wall ? own.wall_tolerance_percent : Number());
  tolerance = {std::max(tolerance.share, percent.value_or(0) / 100),
               std::max(tolerance.floor_us, known_us)};
  const double expected_us =
      std::max(median(process.samples_us[metric]), typical_us(limits, figure_of(metric))) +
      known_us;
  const double now_us = mean_us(process, metric).value_or(0);
  double limit_us = upper_limit(expected_us, tolerance);
  if (!are_slow_calls_frequent(process, metric)) limit_us = std::max(limit_us, now_us);
  return {now_us, expected_us, limit_us, limit_us, {}};
}

/// The whole call, against what the baseline's would take on this host at this moment. Where
/// launches are dearer, all of it may be. Where they are cheaper, only the launching is.
Reading read_call(double launches, double known_launches, const Measurement& process,
                  const Limits& limits, const Policy& policy) {
  const double wall_us = median(process.samples_us[Metric::wall]);
  const double launch_us = wall_us / std::max(launches, kSmallestNumber);
  const double scaled_us = known_launches * launch_us;
  const double unscaled_us = std::max(typical_us(limits, Figure::wall),
                                      busy_us(process) + typical_us(limits, Figure::overhead));
  const double gaps_us = kOperationGapUs * process.counts[Count::operations].value_or(0);
  const double launching = std::min(1.0, process.counts[Count::launch_calls].value_or(0) /
                                             std::max(known_launches, kSmallestNumber));
  const auto mix = [&](double of_launching, double of_rest) {
    return launching * of_launching + (1 - launching) * of_rest;
  };

  Reading reading;
  reading.now = wall_us;
  reading.baseline = std::max({scaled_us, mix(scaled_us, unscaled_us),
                               std::min(unscaled_us, busy_us(process) + gaps_us + launch_us)});
  const Tolerance tolerance{
      std::max(mix(kLaunchingShare, kCallTolerance.share), policy.call_share),
      std::max(kCallTolerance.floor_us, wall_drift_us(process, policy.tolerance_percent))};
  reading.limit = upper_limit(reading.baseline, tolerance);
  const double noise_us = unscaled_us * kLaunchNoise;
  const double amplified_us =
      unscaled_us + noise_us + kHostAmplification * (scaled_us - unscaled_us - noise_us);
  reading.excusable = std::max(reading.limit, upper_limit(mix(scaled_us, amplified_us), tolerance));
  if (reading.excusable > reading.limit) {
    Effect& effect = reading.excuses.emplace_back();
    effect.cause = Cause::slow_host;
    effect.canary_ratios[Canary::launch] = scaled_us / unscaled_us;
  }
  return reading;
}

std::optional<Reading> read(Gauge gauge, const Measurement& process, const Machine& machine,
                            const Limits& limits, const Policy& policy) {
  const Number now = gauge_of(process, gauge);
  const Number& known = limits.gauges[gauge];
  if (!now || !known) return std::nullopt;
  if (gauge == Gauge::gpu_tail_us || gauge == Gauge::wall_tail_us) {
    const Metric metric = gauge == Gauge::gpu_tail_us ? Metric::gpu : Metric::wall;
    if (std::isinf(machine.slowdown.gpu)) return std::nullopt;  // It gives any case a tail.
    return read_tail(metric, *known, process, limits, policy);
  }
  if (gauge == Gauge::wall_in_launches) {
    if (process.limits.wall_tolerance_percent) return std::nullopt;
    Reading reading = read_call(*now, *known, process, limits, policy);
    if (machine.is_disturbed()) {
      reading.excusable = machine.slowdown.host;
      reading.excuses = machine.effects;
    }
    return reading;
  }
  Reading reading = exact(*now, *known, tolerance_of(gauge).value_or(Tolerance()));
  if (gauge == Gauge::first_call_us) {
    reading.excusable *= machine.slowdown.gpu * machine.slowdown.host;
    reading.excuses = machine.effects;
  }
  // More bytes in no more time, as from pinned memory, are nothing that a caller feels.
  if (gauge == Gauge::transfer_bytes &&
      median(process.samples_us[Metric::transfer]) <= typical_us(limits, Figure::transfer))
    reading.limit = reading.excusable = std::max(reading.limit, reading.now);
  return reading;
}

/// Adds `excess` to the result, with its numbers, unless the readings pass.
Decision judge_readings(const std::vector<Reading>& readings, std::size_t processes, Excess excess,
                        Sequence sequence, CaseResult& result) {
  std::vector<Standing> standings;
  for (const Reading& each : readings) {
    standings.push_back(each.now > each.excusable ? Standing::beyond
                        : each.now > each.limit   ? Standing::excused
                                                  : Standing::inside);
    if (standings.back() == Standing::beyond) ++excess.slow_processes;
    if (standings.back() == Standing::excused) excess.excuses = each.excuses;
  }
  const bool is_exact = !excess.gauge || is_size(*excess.gauge);
  const Decision decision = decide_gauge(standings, processes, is_exact, sequence);
  if (decision.verdict == Verdict::pass) return decision;
  excess.verdict = decision.verdict;
  excess.now = median_of(readings, &Reading::now);
  excess.baseline = median_of(readings, &Reading::baseline);
  excess.limit = median_of(readings, &Reading::limit);
  const auto place = std::find_if(result.excesses.begin(), result.excesses.end(),
                                  [&](auto& each) { return each.verdict > decision.verdict; });
  result.excesses.insert(place, std::move(excess));
  return decision;
}

/// Law 4: of the two gates on the whole call, the narrower says what would have been caught.
void state_sensitivity(const std::vector<Reading>& readings, Number& percent) {
  const double ratio = median_of(readings, [](const Reading& each) {
    return each.excusable / std::min(each.now, each.baseline);
  });
  if (percent && !readings.empty() && std::isfinite(ratio))
    percent = std::min(*percent, round_to_digits(100 * (ratio - 1), 3));
}

}  // namespace

Decision judge_gauges(const std::vector<Measurement>& processes,
                      const std::vector<Machine>& machines, const Limits& limits,
                      const Policy& policy, CaseResult& result) {
  Decision worst;
  for (const Gauge gauge : every<Gauge>()) {
    if (!limits.gauges[gauge]) continue;
    std::vector<Reading> readings;
    for (std::size_t i = 0; i < processes.size(); ++i) {
      if (auto reading = read(gauge, processes[i], machines[i], limits, policy))
        readings.push_back(std::move(*reading));
    }
    const bool is_replaced =
        gauge == Gauge::wall_in_launches && processes.front().limits.wall_tolerance_percent;
    if (readings.empty() && !is_replaced) result.unjudged[gauge] = limits.gauges[gauge];
    if (gauge == Gauge::wall_in_launches)
      state_sensitivity(readings, result.smallest_wall_slowdown_percent);
    Excess excess;
    excess.gauge = gauge;
    worst = worse_of(worst,
                     judge_readings(readings, processes.size(), excess, policy.sequence, result));
  }
  for (const auto& [name, known] : limits.gauges.counters) {
    std::vector<Reading> readings;
    for (const Measurement& process : processes) {
      const auto& counters = process.gauges.counters;
      if (const auto own = counters.find(name); own != counters.end())
        readings.push_back(exact(own->second, known, counter_tolerance(process, name)));
    }
    Excess excess;
    excess.counter = name;
    worst = worse_of(worst,
                     judge_readings(readings, processes.size(), excess, policy.sequence, result));
  }
  return worst;
}

}  // namespace paceline
