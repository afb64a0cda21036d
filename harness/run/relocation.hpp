#pragma once

// CMake writes absolute paths. A build that was copied or moved must run its own programs, or none.

#include "run/suite.hpp"

namespace paceline {

/// Where a build was configured. Either is empty where the suite's file does not say.
struct Configured {
  Path build;
  Path source;
};

/// If `build` is not where it was configured, points the suite's paths at it. Throws if the suite
/// would still run something of the original.
void relocate(Suite& suite, Configured configured, const Path& build);

}  // namespace paceline
