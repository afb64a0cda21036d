#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "model/baseline.hpp"

namespace paceline {

struct Renaming {
  std::optional<std::string> suite;  ///< If given, the two names are within it.
  std::string from;
  std::string to;
  bool exact = false;  ///< Leaves the labels of a test whose own case is renamed.
  /// If given, the one case that has this value of a sweep trades names with the one in its way.
  std::optional<std::string> value;
};

struct Renamed {
  std::string device_folder;
  std::string from;
  std::string to;
  bool earlier = false;  ///< A run before this one did it.
};

/// What follows the name of an old case, in a comparison of commits, once another has that name.
inline constexpr const char* kReplaced = " (replaced)";

/// The other case of a sweep whose baseline is of this one's value; empty if there is none. Those
/// that have `stayed` still have their values.
std::string former_place(const Baseline& baseline, const std::string& name, const Sweep& sweep,
                         const std::set<std::string>& stayed);

/// Renames a case, a test with its labels, or a suite, on every device. It throws before anything
/// is written if a name is taken, and finishes what a run that was killed had begun.
std::vector<Renamed> rename_cases(const std::set<Path>& folders, const Renaming& renaming);

}  // namespace paceline
