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
};

struct Renamed {
  std::string device_folder;
  std::string from;
  std::string to;
  bool earlier = false;  ///< A run before this one did it.
};

/// Renames a case, a test with its labels, or a suite, on every device. It throws before anything
/// is written if a name is taken, and finishes what a run that was killed had begun.
std::vector<Renamed> rename_cases(const std::set<Path>& folders, const Renaming& renaming);

}  // namespace paceline
