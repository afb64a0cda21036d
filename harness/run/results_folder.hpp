#pragma once

// The files in which a run keeps its processes.

#include <set>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "model/verdict.hpp"

namespace paceline {

void save_results(const Path& folder, const std::string& entry, const Results& results);

/// Removes what earlier runs of these suites left in a folder, so that it is not read as this
/// run's.
void clear_results(const Path& folder, const std::set<std::string>& suites);

/// The results in those files, merged. They are strict if any is.
Results load_results(const std::vector<Path>& files);

}  // namespace paceline
