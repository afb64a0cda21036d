#pragma once

// From the medians that a reference stores to the numbers that bound a run.

#include <vector>

#include "judge/thresholds.hpp"
#include "model/baseline.hpp"

namespace paceline {

/// Processes that landed close together.
struct Mode {
  double median_us = 0;
  double fastest_us = 0;
  double slowest_us = 0;
  std::size_t processes = 0;
};

/// The most that is within the tolerance of a time.
double upper_limit(double time_us, const Tolerance& tolerance);

Tolerance default_tolerance(Figure figure);

/// If the slowest of the medians is a lone outlier, the slowest of the others.
Number slowest_but_outlier(std::vector<double> medians_us, const Tolerance& tolerance);

/// The modes of a figure, fastest first, without an outlier. A reference without `gpu` or
/// `transfer` times spent none on them. One without `wall` times has no mode of `wall` or
/// `overhead`.
std::vector<Mode> modes_of(const Reference& reference, Figure figure);

/// Every limit that a reference implies: its own, under its ceiling.
Limits limits(const Reference& reference);

/// The lower of each pair of numbers.
Limits lowest(Limits a, const Limits& b);

/// The numbers of `bound` that `limits` exceed or lack. No limit rose if it is `empty`.
Limits exceeded(const Limits& limits, Limits bound);

bool empty(const Limits& limits);

}  // namespace paceline
