#pragma once

// What became of a baseline between two commits.

#include <string>
#include <vector>

#include "judge/gauges.hpp"
#include "model/verdict.hpp"

namespace paceline {

bool has_removal(const Baseline& baseline, const Removal& removal);

/// Whether the removal is of that case, and came after `old`.
bool removes_since(const Removal& removal, const std::string& name, const Baseline& old);

/// Whether an entry would not pass by an older one, for its times, its gauges or its set-up.
bool is_worse(const Entry& old, const Entry& now);

/// The reasons for which a case was pruned since.
std::vector<std::string> reasons_for_removal(const std::string& name, const Baseline& old,
                                             const Baseline& now);

enum class Drift { slower, removed, changed, faster, added };
constexpr std::array<std::string_view, 5> names(Drift /*tag*/) {
  return {"slower", "removed", "changed", "faster", "added"};
}

struct Difference {
  std::string name;
  Drift drift = Drift::changed;
  Metric metric = Metric::gpu;
  Number from_us;
  Number to_us;
  std::vector<std::string> reasons;
  bool unexplained = false;  ///< It needed `--accept`, and no stored reason covers it.
  std::vector<GaugeRise> gauges = {};
  Sweep sweep = {};
};

/// Every case that left its band, came or went, and every limit that rose without a reason. With a
/// tolerance, smaller changes are left out.
std::vector<Difference> differences(const Baseline& old, const Baseline& now,
                                    const Number& tolerance_percent);

}  // namespace paceline
