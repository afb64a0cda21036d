#pragma once

#include "judge/decision.hpp"

namespace paceline {

class SuiteTimes;

/// What the caller decides about judging.
struct Policy {
  Number tolerance_percent;  ///< For the main metric of a case that states none.
  Sequence sequence = Sequence::confirming;
  double call_share = 0;                    ///< The whole call may be at least this much slower.
  bool is_strict = false;                   ///< A doubt about a pass makes it inconclusive.
  const SuiteTimes* suite_times = nullptr;  ///< Of a traced suite.
};

/// Holds each metric of the processes against the reference and its limits, and fills in the
/// result's findings, witnesses and what it could have caught. `machines` has one value for each
/// process.
Decision judge_metrics(const std::vector<Measurement>& processes,
                       const std::vector<Machine>& machines, const Reference& reference,
                       const Limits& bounds, const Policy& policy, CaseResult& result);

}  // namespace paceline
