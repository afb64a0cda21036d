#pragma once

// The tables of `compare` and `diff`.

#include <string>
#include <vector>

#include "baseline/history.hpp"
#include "report/grid.hpp"
#include "report/lead.hpp"

namespace paceline {

/// The table of `paceline compare`, from results that `judge_pairs` made. `leads` has, for each
/// case, what `explain_pairs` returned.
std::string describe_ratios(const Results& results, const std::vector<std::optional<Lead>>& leads,
                            bool coloured);

/// What `diff` found, in the rows of its tables.
struct Differences {
  using Rows = std::multimap<Drift, Grid::Row>;
  Rows cases;
  Rows kernels;
  std::size_t unexplained = 0;
  std::vector<std::string> not_compared;  ///< Files and folders that no commit can have.

  /// `found` are the differences between the two snapshots.
  void add(const std::vector<Difference>& found, const Snapshot& old, const Snapshot& now);
};

/// Markdown for release notes.
std::string describe_differences(const Differences& differences, const std::string& revision);

}  // namespace paceline
