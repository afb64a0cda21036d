#pragma once

// The files in which a run keeps its processes.

#include <functional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "run/job.hpp"

namespace paceline {

void save_results(const Path& folder, const std::string& entry, const Results& results);

/// Saves a file for each CTest entry that the job stands for, so that a later run of some of them
/// replaces just those.
void save_results_by_entry(const Path& folder, const Job& job, const Results& results);

/// Removes those of earlier runs' files in a folder that this run replaces.
void clear_results(const Path& folder,
                   const std::function<bool(const std::string& suite, const Path& file)>& replaces);

/// The results in those files, merged. They are strict if any is.
Results load_results(const std::vector<Path>& files);

}  // namespace paceline
