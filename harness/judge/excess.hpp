#pragma once

// The gates beside the medians: the host's time, slow calls, bytes, counters and the first call.

#include "judge/metric.hpp"

namespace paceline {

/// Holds the processes against each gauge that `limits` has. Adds the result's excesses, and
/// narrows what it says of the whole call. `machines` has one value for each process.
Decision judge_gauges(const std::vector<Measurement>& processes,
                      const std::vector<Machine>& machines, const Limits& limits,
                      const Policy& policy, CaseResult& result);

}  // namespace paceline
