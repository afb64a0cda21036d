#pragma once

#include <optional>

#include "judge/decision.hpp"
#include "judge/kind.hpp"

namespace paceline {

/// What the caller decides about judging.
struct Policy {
  Number tolerance_percent;  ///< For the main metric of a case that states none.
  Sequence sequence = Sequence::confirming;
  bool budgets = true;
};

/// One metric of a case, held against its band.
struct Finding {
  Comparison comparison;
  Decision decision;
  std::vector<const Measurement*> slow_processes;
  std::string excuse;  ///< What the machine did to the first excused process.
  bool card_excuses_all = true;
  std::size_t modes = 1;
  double tolerance_share = 0;
  Number smallest_slowdown;  ///< As a share; empty if no process could have failed.
};

/// The default band's floor for GPU time: clock ticks and kinds of card move a time by this much.
double gpu_floor_us(const Measurement& process);

/// Nothing if neither side has the metric.
std::optional<Finding> judge_metric(Metric metric, const std::vector<Measurement>& processes,
                                    const Reference& reference, const Kinship& kinship,
                                    const Policy& policy);

}  // namespace paceline
