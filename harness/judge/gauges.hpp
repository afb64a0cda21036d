#pragma once

// The gates beside the medians: the host's time, slow calls, bytes, counters and the first call.

#include "judge/metric.hpp"

namespace paceline {

/// Holds the processes against each such gauge that `limits` has. Adds the result's findings, and
/// narrows what it says of the whole call. `machines` has one value for each process.
Decision judge_gauges(const std::vector<Measurement>& processes,
                      const std::vector<Machine>& machines, const Reference& reference,
                      const Limits& limits, const Policy& policy, CaseResult& result);

/// Whether a process has a gauge, or would have on a quiet host.
bool shows(const Measurement& process, std::string_view key);

/// The gauge's own, or the test's for its counter.
Tolerance tolerance_for(std::string_view key, const Measurement& process);

}  // namespace paceline
