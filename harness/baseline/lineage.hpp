#pragma once

// Which case of one commit became which case of another.

#include "model/baseline.hpp"

namespace paceline {

/// The generation that a new case gets, for each `<suite>.<case>` under which one began before.
std::map<std::string, double> next_generations(const std::string& suite, const Baseline& baseline);

/// Which values of a sweep to follow, of those that were recorded afresh in another place. They
/// differ by noise, and so some limit of each has risen.
enum class Values { all, worse };

/// Gives the cases of `old` the names that they, or their values, have in `now`. One whose name
/// went to another case becomes `<name> (replaced)`, among the removals of `now` too.
void follow_renames(Snapshot& old, Snapshot& now, Values which);

}  // namespace paceline
