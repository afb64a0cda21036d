#pragma once

// A reference changes by groups of gauges: a time with its clock or canary, or a count alone.

#include <set>

#include "judge/limits.hpp"

namespace paceline {

using Groups = std::set<std::string>;

/// Those that either has.
Groups groups_of(const Values& a, const Values& b);

/// Those in which a limit of `bound` is higher in the reference, or gone.
Groups rising_groups(const Limits& bound, const Reference& reference);

/// Gives `into` a group as `from` has it.
void take(Reference& into, const Reference& from, const std::string& group);

/// Lowers the numbers of a reference until none of its limits is above `bound`.
void hold_under(Reference& reference, const Limits& bound);

/// What to store of the processes beside limits that may be of a faster host.
Values values_beside(const Processes& processes, const Limits& limits);

/// The groups in which processes that passed surely differ from their reference. A fall within the
/// noise is none: step by step it would ratchet the limit down.
struct Moves {
  Groups free;  ///< No limit rises with these, unless time has only moved between kernels.
  Groups held;
  Values taken;  ///< The processes' numbers of the free ones.
};
Moves moves_of(const CaseResult& result, const Processes& processes);

}  // namespace paceline
