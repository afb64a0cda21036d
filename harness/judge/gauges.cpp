#include "judge/gauges.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "judge/kernel_times.hpp"
#include "judge/steady_call.hpp"

namespace paceline {
namespace {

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
  double limit_us = upper_limit(expected_us, tolerance);
  if (key == kRareCalls) {
    const double usual_us = std::max(expected_us - known_us, busy_us(process));
    // Calls that were not quite so far slower are in the baseline's tails.
    const double had_us = std::max({known_us, limits.typical(kGpuTail), limits.typical(kWallTail)});
    limit_us = upper_limit(usual_us + had_us, {tolerance.share, std::max(tolerance.floor, had_us)});
    const double now_us = usual_us + read_gauge(process, key).value_or(0);
    const double rarest = kSureShareOfWatched * calls_watched(median(process.samples_us[metric]));
    if (process.traits[Trait::calls_per_slow_call] > rarest) limit_us = std::max(limit_us, now_us);
    return {now_us, usual_us + had_us, limit_us, limit_us};
  }
  const double now_us = mean_us(process, metric).value_or(0);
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
  // Between waits, the GPU's gaps are no cheaper for cheaper launches.
  if (process.gauges.of(kWaits) > 0) reading.baseline = std::max(reading.baseline, unscaled_us);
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

/// What the process's copies would take on the baseline's host, if that has the slower bus.
double transfer_on_known_bus_us(const Measurement& process, const Reference& reference) {
  const Number& bus_us = process.canaries_us[Canary::bus];
  const double known_us = median(reference.canaries_us[Canary::bus]);
  return median(process.samples_us[Metric::transfer]) *
         (bus_us > 0 ? std::max(1.0, known_us / *bus_us) : 1);
}

std::optional<Reading> read(const std::string& key, const Measurement& process,
                            const Machine& machine, const Reference& reference,
                            const Limits& limits, const Policy& policy) {
  if (!shows(process, key)) return std::nullopt;
  const Gauge& gauge = gauge_of(key);
  const Number now = read_gauge(process, key);
  const double known = limits.typical(key);
  if (gauge.rule == Rule::tail || gauge.rule == Rule::rare) {
    // A neighbour, or a wait for a core, gives any case a tail. Then a mean can only pass.
    const Reading reading = read_tail(key, process, limits, policy);
    const bool is_quiet =
        now && is_mean_quiet(process, metric_of(key)) && std::isfinite(machine.slowdown.gpu);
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
      transfer_on_known_bus_us(process, reference) <= limits.typical(kTransfer))
    limit = std::max(limit, *now);
  // On a quiet machine the search has the same time on every run, and so does a cache.
  if (is_leak(key) && process.leaks_unproven && machine.is_disturbed())
    return Reading{*now, known, limit, machine.slowdown.host, machine.effects};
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
    finding.proof = std::max(finding.proof, each.proof);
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

/// Kernels come and go with the code and with its data, so none is ever left unjudged.
Decision judge_kernels(const std::vector<Measurement>& processes,
                       const std::vector<Machine>& machines, const Reference& reference,
                       const Limits& limits, Policy policy, CaseResult& result) {
  std::map<std::string, std::vector<Reading>> by_key;
  for (std::size_t i = 0; i < processes.size(); ++i) {
    for (auto& [key, reading] :
         read_kernel_times(processes[i], machines[i], reference, limits, policy))
      by_key[key].push_back(std::move(reading));
  }
  policy.is_strict = false;
  Decision worst;
  for (auto& [key, readings] : by_key) {
    Reading absent = readings.front();
    absent.now = absent.baseline;
    readings.resize(processes.size(), absent);
    worst = worse_of(worst, judge_readings(key, readings, processes.size(), policy, result));
  }
  return worst;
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
                      const std::vector<Machine>& machines, const Reference& reference,
                      const Limits& limits, const Policy& policy, CaseResult& result) {
  Decision worst;
  bool has_judged_kernels = false;
  for (const std::string& key : limits.keys()) {
    const Rule rule = gauge_of(key).rule;
    const bool is_replaced =
        is_of_whole_call(gauge_of(key)) && processes.front().limits.wall_tolerance_percent;
    if (rule == Rule::kernel && !std::exchange(has_judged_kernels, true))
      worst =
          worse_of(worst, judge_kernels(processes, machines, reference, limits, policy, result));
    if (!is_gate(gauge_of(key)) || rule == Rule::kernel || is_replaced ||
        is_ignored(processes.front(), key))
      continue;
    if (rule == Rule::steady) {
      worst = worse_of(worst,
                       judge_steady_call(processes, machines, reference, limits, policy, result));
      continue;
    }
    std::vector<Reading> readings;
    for (std::size_t i = 0; i < processes.size(); ++i) {
      if (auto reading = read(key, processes[i], machines[i], reference, limits, policy))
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
  if (is_ignored(process, key)) return false;
  if (gauge_of(key).rule != Rule::tail) return read_gauge(process, key).has_value();
  return process.samples_us[metric_of(key)].size() >= kFewestForMean;
}

Tolerance tolerance_for(std::string_view key, const Measurement& process) {
  if (key == kLeakedHeap) {  // The baseline may have taken this much of a leak for the driver's.
    const auto count = [&](const char* of) { return process.gauges.of(of).value_or(0); };
    const double others = count(kOperations) - count(kLaunches);
    return {gauge_of(key).tolerance.share,
            kDriverHeapBytes * others + kDriverHeapSlackBytes * (others + count(kLaunchCalls))};
  }
  const std::optional<std::string> counter = counter_of(key);
  if (!counter) return gauge_of(key).tolerance;
  const auto& percents = process.limits.counter_tolerance_percent;
  const auto own = percents.find(*counter);
  return {own == percents.end() ? 0 : own->second / 100, 0};
}

}  // namespace paceline
