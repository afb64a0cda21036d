#pragma once

// Which case of one commit became which case of another.

#include "baseline/fresh.hpp"
#include "model/baseline.hpp"

namespace paceline {

/// The generation that a new case gets, for each `<suite>.<case>` under which one began before.
std::map<std::string, double> next_generations(const std::string& suite, const Baseline& baseline);

/// Gives the cases of `old` the names that they, or their values, have in `now`. One whose name
/// went to another case becomes `<name> (replaced)`, among the removals of `now` too.
void follow_renames(Snapshot& old, Snapshot& now, Values which);

}  // namespace paceline
