#pragma once

// The whole call at its best. A busy moment of the host only adds time, so the quick calls of the
// best process are steady where a median is not.

#include "judge/metric.hpp"

namespace paceline {

/// Adds the finding on `steady_overhead_us`, whose numbers are wall times.
Decision judge_steady_call(const std::vector<Measurement>& processes,
                           const std::vector<Machine>& machines, const Reference& reference,
                           const Limits& limits, const Policy& policy, CaseResult& result);

}  // namespace paceline
