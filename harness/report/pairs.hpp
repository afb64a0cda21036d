#pragma once

// Puts what pairs of processes showed into words.

#include "report/lead.hpp"

namespace paceline {

/// Fills in the reason and the details of a result that holds B's evidence. Returns the figure for
/// its row of the table, if that is not the ratio's.
std::optional<Lead> explain_pairs(CaseResult& result, const Evidence& a);

/// Says why a reference build has not settled a result that its baseline has explained.
void leave_unpaired(CaseResult& result, const std::string& why);

/// Gives a result that its baseline has explained the verdict, and the words, of its pairs with a
/// reference build. It keeps its own processes, for `update --from`.
void take_pairs(CaseResult& result, CaseResult paired, const Evidence& reference);

}  // namespace paceline
