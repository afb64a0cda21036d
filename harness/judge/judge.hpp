#pragma once

#include <vector>

#include "judge/explain.hpp"
#include "judge/metric.hpp"

namespace paceline {

struct Judgement {
  CaseResult result;    ///< Without its suite, processes and reference, which the caller has.
  bool settled = true;  ///< Another process would not change the verdict.
  std::optional<Kinship> kinship;  ///< Present if the case was compared.
  bool counts_changed = false;     ///< Or the case has wall times, and its reference none.
  bool card_excuses_all = true;
};

/// The verdict on one case, from its processes so far. `entry` is null without a baseline.
Judgement judge(const std::vector<Measurement>& processes, const Entry* entry,
                const Policy& policy);

/// Whether `update` would have something to record, given the consent that it asks for.
bool wants_update(const Judgement& judgement);

}  // namespace paceline
