#pragma once

#include "judge/update.hpp"

namespace paceline {

/// Decides in `update` what becomes of an entry, given a fresh reference of the case.
void amend(const Entry& entry, const Judgement& judgement, Reference fresh, const Setup& setup,
           const UpdateRules& rules, Update& update);

/// The record of the consent in `rules`, for the times in `update`.
Acceptance acceptance(const UpdateRules& rules, const Update& update);

}  // namespace paceline
