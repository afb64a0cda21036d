#pragma once

// Puts the judge's values into words.

#include "model/verdict.hpp"
#include "report/lead.hpp"

namespace paceline {

/// Fills in the reason and the details of a result that has its evidence and reference.
void explain(CaseResult& result);

/// The same for a result of `compare`, which holds B's evidence. Returns the figure for its row
/// of the table, if that is not the ratio's.
std::optional<Lead> explain_pairs(CaseResult& result, const Evidence& a);

/// As in `accepted on 2030-01-31 (+4.0%): checks its bounds now`.
std::string describe(const Acceptance& acceptance);

}  // namespace paceline
