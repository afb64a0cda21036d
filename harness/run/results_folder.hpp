#pragma once

// The files in which a run keeps its processes.

#include <functional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "model/verdict.hpp"

namespace paceline {

void save_results(const Path& folder, const std::string& entry, const Results& results);

/// Removes those of earlier runs' files in a folder that this run replaces.
void clear_results(const Path& folder,
                   const std::function<bool(const std::string& suite, const Path& file)>& replaces);

/// The results in those files, merged. They are strict if any is.
Results load_results(const std::vector<Path>& files);

}  // namespace paceline
