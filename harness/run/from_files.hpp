#pragma once

#include "run/job.hpp"

namespace paceline {

/// The jobs for `--from`: one for each file of a results folder, and one for all other files, each
/// of which is a process. `pattern` is the suite that the command line describes; its name is
/// optional for a results folder.
std::vector<Job> jobs_from_files(const std::vector<std::string>& paths, const Job& pattern);

}  // namespace paceline
