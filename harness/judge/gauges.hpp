#pragma once

// The gauges of processes, and how those of a reference may move.

#include "judge/thresholds.hpp"
#include "model/baseline.hpp"
#include "model/measurement.hpp"

namespace paceline {

/// Whether it counts bytes. The others are times.
bool is_size(Gauge gauge);

/// How far a gauge may rise, if that depends on nothing else.
std::optional<Tolerance> tolerance_of(Gauge gauge);

/// The mean of a metric's samples, without strays. Nothing if they are too few.
Number mean_us(const Measurement& process, Metric metric);

/// One process's gauge: as it states it, or as its samples and counts give it.
Number gauge_of(const Measurement& process, Gauge gauge);

/// What a reference stores: the largest of each size and counter, the second largest of each tail,
/// and the median of the other times.
Gauges gauges_of(const Processes& processes);

/// The same, to be stored beside limits that may be of a faster host.
Gauges gauges_beside(const Processes& processes, const Limits& limits);

/// The reference's gauges, with those that it lacks, and those that have fallen by more than their
/// tolerance. A fall within the noise is not taken: step by step it would ratchet the limit down.
Gauges tightened(const Reference& reference, const Processes& processes);

struct GaugeRise {
  std::optional<Gauge> gauge;  ///< Empty for a counter.
  std::string counter;
  double from = 0;
  Number to;  ///< Empty if it is gone.
};

/// The gauges of `bound` that are gone in `now`, or higher by more than a share of their tolerance.
std::vector<GaugeRise> risen_gauges(const Limits& bound, const Gauges& now, double share);

/// The gauges of `known` that a test must ask for, and that the process's test no longer does.
Gauges dropped_gauges(const Gauges& known, const Measurement& process);

bool empty(const Gauges& gauges);
bool operator==(const Gauges& a, const Gauges& b);

/// The tolerance of one of a test's counters.
Tolerance counter_tolerance(const Measurement& process, const std::string& name);

}  // namespace paceline
