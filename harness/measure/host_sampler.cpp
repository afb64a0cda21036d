#include "measure/host_sampler.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "measure/leaks.hpp"
#include "measure/pacing.hpp"
#include "measure/range.hpp"
#include "measure/slow_calls.hpp"

namespace paceline {
namespace {

/// Long enough that reading the clock is a thousandth of it.
constexpr double kShortestSampleUs = 50;
constexpr double kHostBurstUs = 2e3;
constexpr double kLongestProbeUs = 2e4;
constexpr std::size_t kMostCallsInSample = std::size_t{1} << 24;

/// Returns whether a cache filled meanwhile.
bool sample_on_host(Host& host, const detail::Options& options, const detail::Calls& body,
                    Measurement& measurement, bool is_thorough) {
  std::size_t calls = 1;
  std::size_t samples_made = 0;
  const auto time_sample = [&] {
    ++samples_made;
    if (options.reset) options.reset(nullptr, 1);
    const Range range("sample");
    const double start = host.now_us();
    body(nullptr, calls);
    return std::max(host.now_us() - start, 1e-3);
  };
  const auto now_us = [&] { return host.now_us(); };

  double sample_us = warm_up(
      options, time_sample, now_us, [] { return true; }, kWarmUpBudgetUs, measurement);
  while (!options.reset && sample_us < kShortestSampleUs) {
    if (calls >= kMostCallsInSample) {
      throw Error(
          "the body takes no time: the optimizer removed it. Pass its result to paceline::keep()");
    }
    calls *= 2;
    sample_us = std::min(time_sample(), time_sample());
  }

  SamplingGoal goal;
  goal.exact_count = static_cast<std::size_t>(options.samples.value);
  goal.least_time_us = 2e4;  // A host has slow spells that a shorter look could fall into whole.
  goal.time_budget_us = 25e4;
  goal.precision = options.tolerance_percent.given ? options.tolerance_percent.value / 1000 : 0.01;

  const Range range("wall");
  std::vector<double>& times = measurement.samples_us[Metric::wall];
  std::vector<double> canaries;
  std::vector<double> waits;
  // So that the heap grows only by what the body leaves.
  for (auto* each : {&times, &canaries, &waits})
    each->reserve(std::max(goal.exact_count, kMostAutomaticSamples + kUsualSamples));
  const Holdings before = holdings_of_host(false);
  const double start = host.now_us();
  while (std::size_t count =
             next_burst(goal, times, host.now_us() - start, sample_us, kHostBurstUs)) {
    while (count-- > 0) times.push_back(time_sample() / static_cast<double>(calls));
    // A probe as long as a sample is as likely to lose its core.
    const Host::Probe probe = host.probe(std::min(sample_us, kLongestProbeUs));
    canaries.push_back(probe.canary_us);
    waits.push_back(probe.wait_percent);
  }
  const auto per_sample = static_cast<double>(calls);
  LeakSearch leaks;
  leaks.note(before, holdings_of_host(false), static_cast<double>(times.size()) * per_sample);
  LeakSearch::declare(before, measurement.gauges);
  measurement.setup.timer = "host";
  measurement.canaries_us[Canary::cpu] = median(canaries);
  measurement.canaries_us[Canary::memory] = host.time_memory_canary_us();
  measurement.cpu_wait_percent = std::round(median(waits));

  SlowCallSearch slow_calls;
  for (const double time_us : times) slow_calls.note(time_us * per_sample);
  slow_calls.finish({time_sample, [&] { return host.cpu_wait_us(); }}, median(times) * per_sample,
                    is_thorough, measurement);
  if (measurement.gauges.has(kRareCalls)) *measurement.gauges[kRareCalls] /= per_sample;
  const auto call_more = [&](std::size_t samples) {
    while (samples-- > 0) time_sample();
    return holdings_of_host(false);
  };
  return leaks.has_sign() &&
         leaks.finish(call_more, now_us, {samples_made, calls, sample_us}, measurement);
}

}  // namespace

void sample_host(Host& host, const detail::Options& options, const detail::Calls& body,
                 Measurement& measurement, bool is_thorough) {
  sample_when_filled(options, measurement, [&](const detail::Options& own) {
    return sample_on_host(host, own, body, measurement, is_thorough);
  });
}

}  // namespace paceline
