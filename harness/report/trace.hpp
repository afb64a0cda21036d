#pragma once

// Puts traced tests into words. A suite has thousands, so those of one cause are one finding.

#include "baseline/update.hpp"
#include "report/groups.hpp"

namespace paceline {

void explain_trace(CaseResult& result);

/// Gives the failures of one culprit one cause, which names all that rose in any of them.
void name_findings(std::vector<CaseResult>& results);

/// As in `24 tests`, or `24 tests and 1 kernel`.
std::string count_traced(const Group& group);

/// Law 4: what a run's traces could not judge.
std::vector<std::string> describe_unjudged_traces(const Results& results);

/// Tests that an update treats alike get the same note.
std::string note_on_trace(const CaseResult& result, const Update& update);

}  // namespace paceline
