#pragma once

#include "run/selection.hpp"

namespace paceline {

/// The jobs for `--from`: one for each file of results, and one for all other files, each of which
/// is a process. `pattern` is the job that the command line describes; its suite's name is optional
/// for results.
std::vector<Job> jobs_from_files(const std::vector<Path>& files, const Job& pattern,
                                 const Selection& selection);

}  // namespace paceline
