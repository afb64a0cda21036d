#pragma once

#include "judge/decision.hpp"

namespace paceline {

/// Holds the processes against the limits that the test states itself, and adds a finding for each
/// that is not met.
Decision judge_budgets(const std::vector<Measurement>& processes,
                       const std::vector<Machine>& machines, Sequence sequence, CaseResult& result);

}  // namespace paceline
