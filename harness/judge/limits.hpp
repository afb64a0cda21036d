#pragma once

// From the numbers that a reference stores to those that bound a run.

#include "judge/thresholds.hpp"
#include "model/verdict.hpp"

namespace paceline {

/// Processes that landed close together.
struct Mode {
  double median_us = 0;
  double fastest_us = 0;
  double slowest_us = 0;
  std::size_t processes = 0;
};

/// If the slowest of the medians is a lone outlier, the slowest of the others.
Number slowest_but_outlier(std::vector<double> medians_us, const Tolerance& tolerance);

/// The modes of a time, fastest first, without an outlier. Values without `gpu` or `transfer` times
/// spent none on them. Those without `wall` or `overhead` have no mode of either.
std::vector<Mode> modes_of(const Values& values, std::string_view key);

/// The levels of just these values, on a kind of card.
Limits levels_of(const Values& values, const Kind& kind, const std::vector<Usage>& earlier = {});

/// Every limit that a reference implies: its own, under its ceiling.
Limits limits(const Reference& reference);

/// The lower of each pair of numbers, and those that only one side has.
Limits lowest(Limits a, const Limits& b);

/// The higher of each pair of numbers, and no others.
Limits highest(const Limits& a, const Limits& b);

/// Law 1 rests on this: the gauges of `bound` that are higher in `now`, or gone. A time that rose
/// by no more than `ignored_share` is left out.
std::vector<Finding> rises(const Limits& bound, const Limits& now, double ignored_share = 0);

/// How far a gauge may rise from `number`, by default. `limits` are those of its case.
double allowance(std::string_view key, double number, const Limits& limits);

}  // namespace paceline
