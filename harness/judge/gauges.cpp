#include "judge/gauges.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"

namespace paceline {
namespace {

/// One process's figure, and what bounds it.
struct Reading {
  double now = 0;
  double baseline = 0;
  double limit = 0;
  double excusable = 0;
  std::vector<Effect> excuses{};
};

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
Reading read_tail(const std::string& key, const Measurement& process, const Limits& limits,
                  const Policy& policy) {
  const Metric metric = metric_of(key);
  const double known_us = limits.typical(key);
  const TestLimits& own = process.limits;
  Tolerance tolerance = gauge_of(key).tolerance;
  const Number percent = std::max(tolerance_percent_of(process, policy.tolerance_percent),
                                  metric == Metric::wall ? own.wall_tolerance_percent : Number());
  tolerance = {std::max(tolerance.share, percent.value_or(0) / 100),
               std::max(tolerance.floor, known_us)};
  const double expected_us =
      std::max(median(process.samples_us[metric]), limits.typical(key_of(metric))) + known_us;
  const double now_us = mean_us(process, metric).value_or(0);
  double limit_us = upper_limit(expected_us, tolerance);
  if (!are_slow_calls_frequent(process, metric)) limit_us = std::max(limit_us, now_us);
  return {now_us, expected_us, limit_us, limit_us};
}

/// The whole call, against what the baseline's would take on this host at this moment. Where
/// launches are dearer, all of it may be. Where they are cheaper, only the launching is.
Reading read_call(double launches, double known_launches, const Measurement& process,
                  const Limits& limits, const Policy& policy) {
  const double wall_us = median(process.samples_us[Metric::wall]);
  const double launch_us = wall_us / std::max(launches, kSmallestNumber);
  const double scaled_us = known_launches * launch_us;
  const double unscaled_us =
      std::max(limits.typical(kWall), busy_us(process) + limits.typical(kOverhead));
  const double gaps_us = kOperationGapUs * process.gauges.of(kOperations).value_or(0);
  const double launching = std::min(
      1.0, process.gauges.of(kLaunchCalls).value_or(0) / std::max(known_launches, kSmallestNumber));
  const auto mix = [&](double of_launching, double of_rest) {
    return launching * of_launching + (1 - launching) * of_rest;
  };

  Reading reading;
  reading.now = wall_us;
  reading.baseline = std::max({scaled_us, mix(scaled_us, unscaled_us),
                               std::min(unscaled_us, busy_us(process) + gaps_us + launch_us)});
  const Tolerance tolerance{
      std::max(mix(kLaunchingTolerance.share, gauge_of(kWallInLaunches).tolerance.share),
               policy.call_share),
      std::max(kLaunchingTolerance.floor, wall_drift_us(process, policy.tolerance_percent))};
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

std::optional<Reading> read(const std::string& key, const Measurement& process,
                            const Machine& machine, const Limits& limits, const Policy& policy) {
  if (!shows(process, key)) return std::nullopt;
  const Gauge& gauge = gauge_of(key);
  const Number now = read_gauge(process, key);
  const double known = limits.typical(key);
  if (gauge.rule == Rule::tail) {
    // A neighbour, or a wait for a core, gives any case a tail. Then a mean can only pass.
    const Reading reading = read_tail(key, process, limits, policy);
    const bool is_quiet = now && std::isfinite(machine.slowdown.gpu);
    return is_quiet || reading.now <= reading.limit ? std::optional(reading) : std::nullopt;
  }
  if (gauge.rule == Rule::call) {
    Reading reading = read_call(*now, known, process, limits, policy);
    if (machine.is_disturbed()) {
      reading.excusable = machine.slowdown.host;
      reading.excuses = machine.effects;
    }
    return reading;
  }
  double limit = upper_limit(known, tolerance_for(key, process));
  // More bytes in no more time, as from pinned memory, are nothing that a caller feels.
  if (gauge.rule == Rule::copied &&
      median(process.samples_us[Metric::transfer]) <= limits.typical(kTransfer))
    limit = std::max(limit, *now);
  if (gauge.is_exact) return Reading{*now, known, limit, limit};
  return Reading{*now, known, limit, limit * machine.slowdown.gpu * machine.slowdown.host,
                 machine.effects};
}

/// Law 4: a gauge that no process could show is not judged, and a strict run tries more of them.
Decision leave_unjudged(const std::string& key, const std::vector<Measurement>& processes,
                        const Policy& policy, CaseResult& result) {
  result.add({key, policy.is_strict ? Verdict::inconclusive : Verdict::skipped});
  if (!policy.is_strict) return {};
  return {Verdict::inconclusive, processes.size() >= kProcesses};
}

Decision judge_readings(const std::string& key, const std::vector<Reading>& readings,
                        std::size_t processes, const Policy& policy, CaseResult& result) {
  Finding finding{key,
                  {},
                  median_of(readings, &Reading::now),
                  median_of(readings, &Reading::baseline),
                  median_of(readings, &Reading::limit)};
  std::vector<Standing> standings;
  for (const Reading& each : readings) {
    standings.push_back(each.now > each.excusable ? Standing::beyond
                        : each.now > each.limit   ? Standing::excused
                                                  : Standing::inside);
    if (standings.back() == Standing::beyond) ++finding.slow_processes;
    if (standings.back() == Standing::excused) finding.excuses = each.excuses;
  }
  Decision decision = decide_gauge(standings, processes, gauge_of(key).is_exact, policy.sequence);
  // So few processes showed it that none had to be inside its limit.
  const bool is_unseen = std::count(standings.begin(), standings.end(), Standing::inside) == 0;
  if (policy.is_strict && is_unseen)
    decision.verdict = std::min(decision.verdict, Verdict::inconclusive);
  finding.verdict = decision.verdict;
  result.add(std::move(finding));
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
  for (const std::string& key : limits.keys()) {
    const Rule rule = gauge_of(key).rule;
    const bool is_replaced = rule == Rule::call && processes.front().limits.wall_tolerance_percent;
    if (!is_gate(gauge_of(key)) || is_replaced) continue;
    std::vector<Reading> readings;
    for (std::size_t i = 0; i < processes.size(); ++i) {
      if (auto reading = read(key, processes[i], machines[i], limits, policy))
        readings.push_back(std::move(*reading));
    }
    if (rule == Rule::call) state_sensitivity(readings, result.smallest_wall_slowdown_percent);
    worst = worse_of(worst, readings.empty()
                                ? leave_unjudged(key, processes, policy, result)
                                : judge_readings(key, readings, processes.size(), policy, result));
  }
  return worst;
}

bool shows(const Measurement& process, std::string_view key) {
  if (gauge_of(key).rule != Rule::tail) return read_gauge(process, key).has_value();
  return process.samples_us[metric_of(key)].size() >= kFewestForMean;
}

Tolerance tolerance_for(std::string_view key, const Measurement& process) {
  const std::optional<std::string> counter = counter_of(key);
  if (!counter) return gauge_of(key).tolerance;
  const auto& percents = process.limits.counter_tolerance_percent;
  const auto own = percents.find(*counter);
  return {own == percents.end() ? 0 : own->second / 100, 0};
}

}  // namespace paceline
