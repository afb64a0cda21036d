#pragma once

// Tables of what happened to baselines.

#include <string>
#include <vector>

#include "judge/history.hpp"
#include "judge/update.hpp"

namespace paceline {

struct UpdateRow {
  std::string name;
  std::string device;
  Update update;
};

/// A table of what `update` changed or would not, the reasons, and a count of the rest.
std::string describe_updates(const std::vector<UpdateRow>& rows, bool coloured);

/// The table of `paceline compare`, from results that `judge_pairs` made.
std::string describe_ratios(const Results& results, bool coloured);

struct DifferenceRow {
  std::string suite;
  std::string device;
  Difference difference;
};

/// Markdown for release notes.
std::string describe_differences(std::vector<DifferenceRow> rows, const std::string& revision);

}  // namespace paceline
