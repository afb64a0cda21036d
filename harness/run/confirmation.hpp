#pragma once

// The one loop by which `check`, `update` and `compare` ask whether another process is needed.

#include <functional>

#include "run/job.hpp"
#include "run/launch.hpp"

namespace paceline {

/// Starts one process.
using Launch = std::function<Output(const Order& order)>;

/// The processes of one build's job.
struct Side {
  const Job& job;
  Launch launch;
  JobEvidence evidence;
};

/// Runs a process of each side, and again for the cases for which `wants_more` says so. That is
/// asked of every case after every round, since a process tells more of the card as well. The
/// attempts repeat after `layouts` rounds. The work is counted once for a case, when no case wants
/// more times.
void confirm(const std::vector<Side*>& sides, std::size_t layouts,
             const std::function<std::optional<Task>(const CaseKey&)>& wants_more);

/// The cases of any side.
std::set<CaseKey> cases_of(const std::vector<Side*>& sides);

}  // namespace paceline
