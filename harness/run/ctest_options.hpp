#pragma once

// CTest does not tell the scripts that it includes what it was asked for.

#include <string>
#include <vector>

#include "base/files.hpp"

namespace paceline {

/// Whether CTest, started in `folder` with these arguments, has one by an option or by its preset.
bool names_resource_spec(const std::vector<std::string>& ctest_arguments, const Path& folder);

/// The same for a choice of tests by their labels, as by `-L perf`.
bool selects_by_label(const std::vector<std::string>& ctest_arguments, const Path& folder);

}  // namespace paceline
