#pragma once

// The tables of `compare` and `diff`.

#include <string>
#include <vector>

#include "baseline/history.hpp"
#include "report/lead.hpp"

namespace paceline {

/// The table of `paceline compare`, from results that `judge_pairs` made. `leads` has, for each
/// case, what `explain_pairs` returned.
std::string describe_ratios(const Results& results, const std::vector<std::optional<Lead>>& leads,
                            bool coloured);

struct DifferenceRow {
  std::string suite;
  std::string device;
  Difference difference;
};

/// Markdown for release notes. `not_compared` are files and folders that no commit can have.
std::string describe_differences(std::vector<DifferenceRow> rows, const std::string& revision,
                                 const std::vector<std::string>& not_compared);

}  // namespace paceline
