#pragma once

#include "baseline/store.hpp"

namespace paceline {

/// Merges the two sides of each baseline in a folder that git left in conflict, even if one side
/// was checked out since. Returns those files, each with the error that it met, if any.
std::map<Path, std::string> merge_conflicts(const Path& folder, bool dry_run);

}  // namespace paceline
