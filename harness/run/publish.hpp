#pragma once

// The files that a run leaves in <build>/paceline.

#include <string>
#include <vector>

#include "base/files.hpp"
#include "model/verdict.hpp"

namespace paceline {

/// Removes the last run's results and reports, so that they are never read as this run's.
void clear_run(const Path& build);

void save_results(const Path& folder, const std::string& entry, const Results& results);

/// The results in those files and folders, merged. They are strict if any is.
Results load_results(const std::vector<std::string>& paths);

/// Writes summary.json and every report into a folder.
void write_reports(const Path& folder, const Results& results);

/// Adds the Markdown report to the job's page, where GitHub Actions offers one.
void add_to_step_summary(const Results& results);

/// Whether to use colour on a stream that is or is not a terminal.
bool wants_colour(bool is_terminal);

void print(std::string_view text);

}  // namespace paceline
