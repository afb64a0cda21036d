#pragma once

// CTest does not tell the scripts that it includes what it was asked for.

#include <string>
#include <vector>

#include "base/files.hpp"

namespace paceline {

/// Whether CTest has one by these arguments, or by their preset of the source folder `folder`.
bool names_resource_spec(const std::vector<std::string>& ctest_arguments, const Path& folder);

/// The same for a choice of tests by their labels, as by `-L perf`.
bool selects_by_label(const std::vector<std::string>& ctest_arguments, const Path& folder);

}  // namespace paceline
