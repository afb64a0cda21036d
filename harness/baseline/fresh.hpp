#pragma once

// The past of a case that was recorded afresh, and so descends from no older one.

#include <string>

#include "model/baseline.hpp"

namespace paceline {

/// Which values of a sweep to follow, of those that were recorded afresh in another place. They
/// differ by noise, and so some limit of each has risen.
enum class Values { all, worse };

/// Returns the name that the entry got: a renamed case may have taken its own.
std::string insert_case(Baseline& baseline, std::string name, Entry entry);

/// Gives each case of `now` that `old` lacks the old case that had one of its names, or its value
/// in the same sweep, unless another case is compared with that one.
void follow_fresh_cases(Snapshot& old, Snapshot& now, Values which);

}  // namespace paceline
