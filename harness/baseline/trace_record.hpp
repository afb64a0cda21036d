#pragma once

// What `update` makes of a traced test.

#include "baseline/update.hpp"

namespace paceline {

/// The runs of a test must agree on a count for it to be stored. Two runs that differ take a third,
/// if first-use costs may be why.
bool needs_another_run(const std::vector<Measurement>& runs);

/// It takes two runs or more.
Reference make_trace_reference(const std::vector<Measurement>& runs);

Need need_of_trace(const CaseResult& result, const std::vector<Measurement>& runs);

Change plan_trace(const CaseResult& result, const Case* entry, const UpdateRules& rules,
                  Update& update);

/// Whether two references bear out a row that a plain update wrote between them. `bound` is what
/// was allowed before that row.
bool is_proven_by_trace(const LogRow& row, const Limits& bound, const Reference& before,
                        const Reference& now);

}  // namespace paceline
