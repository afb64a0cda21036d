#pragma once

// Cases that one edit has changed share one explanation and one command.

#include <set>
#include <string>
#include <vector>

#include "model/verdict.hpp"

namespace paceline {

/// Cases of one verdict and one cause, the worst first.
using Group = std::vector<const CaseResult*>;

/// Such a group is told as one finding, even if it has one case.
inline bool is_of_traces(const Group& group) {
  return group.front()->is_traced && group.front()->name;
}

/// Keeps the order of each group's first case. A case without a known cause stays alone.
std::vector<Group> group_by_cause(const std::vector<const CaseResult*>& cases);

/// Where the commands will be run: on the machine that measured, or from a copy of its results.
enum class Whereabouts { here, elsewhere, anywhere };

struct Reader {
  Whereabouts place = Whereabouts::anywhere;
  bool has_results = false;  ///< The commands read results that hold these cases, and no others.
  bool has_whole_suites = true;
};

struct Advice {
  std::vector<std::string> lines;
  std::set<std::string> commands;  ///< Those of the lines that hold one.
};

/// The advice of all the cases. Commands that differ only in their case become one, which accepts
/// those cases and no others.
Advice advice_for(const Group& cases, const Reader& reader);

}  // namespace paceline
