#include "measure/pacing.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "measure/range.hpp"

namespace paceline {
namespace {

constexpr double kRoundUs = 5e3;
constexpr std::size_t kMostCallsInRound = 5;
constexpr std::size_t kMostWarmUpTimesKept = 200;

constexpr std::size_t kFewestSamples = 5;
constexpr std::size_t kFewestSlowSamples = 3;
constexpr double kSlowSampleUs = 5e4;

/// Each further burst adds less, so the wanted precision eases as they mount. Calls that take two
/// times in turn would else never give it, though their median has long been steady.
constexpr double kMostSlackInPrecision = 5;

/// One slow call may use up a budget, and would then be taken for a stray.
constexpr double kSlowCallPatience = 10;

/// Whether a round took as long as the one before, to within 3%, 1 us or its own scatter.
bool agrees(double before, const std::vector<double>& round) {
  const double now = median(round);
  const double scatter = now - *std::min_element(round.begin(), round.end());
  const bool falls_throughout = round.size() > 2 && std::is_sorted(round.rbegin(), round.rend());
  return std::abs(before - now) <= std::max({0.03 * now, 1.0, falls_throughout ? 0 : scatter});
}

void read_counters(const detail::Options& options, Measurement& measurement) {
  for (const detail::Counter& counter : options.counters) {
    const double value = counter.read();
    if (!(value == 0 || is_time(value))) {
      throw Error("counter(\"" + counter.name + "\") gave " + std::to_string(value) +
                  ". It must give zero, or a number from 1e-12 to 1e30");
    }
    measurement.gauges[kCounter + counter.name] = value;
  }
}

/// Whether a few samples are so slow that only more can tell a stray from a habit.
bool has_slow_calls(const std::vector<double>& samples) {
  return samples.size() < kUsualSamples && trimmed_mean(samples, 0) > 1.2 * median(samples);
}

}  // namespace

std::size_t calls_within(double time_us, double call_us) {
  return static_cast<std::size_t>(std::clamp(time_us / std::max(call_us, 1e-4), 1.0, 1e8));
}

double warm_up(const detail::Options& options, const std::function<double()>& time_call,
               const std::function<double()>& now_us, const std::function<bool()>& clock_is_steady,
               double budget_us, Measurement& measurement) {
  const Range range("warm-up");
  const auto call = [&] {
    const double time = time_call();
    if (measurement.warmup_us.size() < kMostWarmUpTimesKept) measurement.warmup_us.push_back(time);
    if (measurement.warmup_us.size() == 2) read_counters(options, measurement);
    return time;
  };
  const double first = call();
  const double start = now_us();
  Number before;
  while (true) {
    std::vector<double> round{call()};
    const std::size_t calls = std::min(calls_within(kRoundUs, round[0]), kMostCallsInRound);
    while (round.size() < calls) round.push_back(call());

    // A long body whose first call was no slower has shown that it has nothing to warm up.
    if (!before && calls == 1) before = first;
    const bool steady_clock = clock_is_steady();
    if (before && agrees(*before, round) && steady_clock) return median(round);
    if (before && now_us() - start > budget_us) {
      measurement.unsteady = true;
      return median(round);
    }
    before = median(round);
  }
}

std::size_t next_burst(const SamplingGoal& goal, const std::vector<double>& samples,
                       double elapsed_us, double sample_us, double longest_burst_us) {
  const std::size_t have = samples.size();
  const std::size_t fits = calls_within(longest_burst_us, sample_us);
  if (goal.exact_count > 0)
    return std::min(fits, goal.exact_count - std::min(have, goal.exact_count));

  const std::size_t fewest = sample_us > kSlowSampleUs ? kFewestSlowSamples : kFewestSamples;
  if (have >= fewest && elapsed_us >= goal.least_time_us) {
    const bool is_open = has_slow_calls(samples);
    if (have >= kMostAutomaticSamples ||
        elapsed_us >= goal.time_budget_us * (is_open ? kSlowCallPatience : 1))
      return 0;
    const double slack =
        std::clamp(static_cast<double>(have) / kUsualSamples, 1.0, kMostSlackInPrecision);
    const double wanted = std::max(slack * goal.precision * median(samples), goal.resolution_us);
    if (median_uncertainty(samples) <= wanted && !is_open) return 0;
  }
  return std::min(fits, goal.most_in_burst);
}

}  // namespace paceline
