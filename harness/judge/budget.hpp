#pragma once

#include "judge/decision.hpp"

namespace paceline {

/// A limit that the test states itself, and what came of it.
struct BudgetFinding {
  Decision decision;
  std::string reason;  ///< Empty if it holds.
};

std::vector<BudgetFinding> judge_budgets(const std::vector<Measurement>& processes,
                                         Sequence sequence);

}  // namespace paceline
