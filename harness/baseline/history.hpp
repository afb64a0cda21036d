#pragma once

// What became of the baselines between two commits.

#include "baseline/identity.hpp"
#include "model/verdict.hpp"

namespace paceline {

enum class Drift { slower, removed, changed, new_kind, faster, added };
constexpr std::array<std::string_view, 6> names(Drift /*tag*/) {
  return {"slower", "removed", "changed", "new kind", "faster", "added"};
}

struct Difference {
  Link link;
  Drift drift = Drift::changed;
  const Reference* before = nullptr;  ///< Those that it speaks of.
  const Reference* now = nullptr;
  std::optional<Finding> time{};  ///< The median that moved, if one did.
  std::vector<Finding> gauges{};  ///< The other limits that rose.
  std::vector<std::string> reasons{};
  bool unexplained = false;   ///< It needed `--accept`, and no stored reason covers it.
  bool has_lost_row = false;  ///< A row of its log is gone or changed, which nothing explains.
  std::string name_was_of{};  ///< The case that had an added one's name, and was renamed.
};

/// Whether the times of one case cannot be held against the other's.
bool is_measured_otherwise(const Case& a, const Case& b);

/// Every case that left its band, came or went, and every limit that rose without a reason. With a
/// tolerance, smaller changes are left out. They point into the snapshots.
std::vector<Difference> differences(const Snapshot& old, const Snapshot& now,
                                    const Number& tolerance_percent);

/// A `git revert` is its own reason for taking a case back to what it was `before` the commit that
/// left the baselines as `after`.
void explain_by_revert(std::vector<Difference>& found, const Snapshot& before,
                       const Snapshot& after, const Snapshot& now, const std::string& reason);

}  // namespace paceline
