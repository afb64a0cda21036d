#pragma once

// When to stop warming up, and when to stop sampling. The GPU and the host sampler share it.

#include <cstddef>
#include <functional>
#include <vector>

#include "model/measurement.hpp"
#include "paceline/meter.hpp"

namespace paceline {

constexpr double kWarmUpBudgetUs = 2e6;
constexpr std::size_t kUsualSamples = 30;
constexpr std::size_t kMostAutomaticSamples = 500;
/// After so many bursts with no valid sample, a timer is given up.
constexpr int kMostFruitlessBursts = 5;

/// Calls `time_call` until its times have settled and `clock_is_steady` agrees, or time runs out.
/// Stores the first times and the outcome in `measurement`. Returns the settled time of a call.
/// The test's counters are read after the second call, so that a running total is the same in every
/// process.
double warm_up(const detail::Options& options, const std::function<double()>& time_call,
               const std::function<double()>& now_us, const std::function<bool()>& clock_is_steady,
               double budget_us, Measurement& measurement);

struct SamplingGoal {
  std::size_t exact_count = 0;  ///< Zero for an automatic count.
  double least_time_us = 0;
  double time_budget_us = 0;
  double precision = 0;  ///< The wanted uncertainty of the median, as a share of it.
  double resolution_us = 0;
  std::size_t most_in_burst = kUsualSamples;
};

/// How many samples to take in the next burst; zero when there are enough.
/// `sample_us` is what one costs, and `longest_burst_us` what a burst may.
std::size_t next_burst(const SamplingGoal& goal, const std::vector<double>& samples,
                       double elapsed_us, double sample_us, double longest_burst_us);

/// How many calls of `call_us` fill `time_us`; at least one.
std::size_t calls_within(double time_us, double call_us);

}  // namespace paceline
