#pragma once

// Which CUDA calls, in which functions, made a gauge rise.

#include "model/verdict.hpp"

namespace paceline {

/// As in `cudaFree in rank (thrust::sort)`. It names the sites of the gauge that are new
/// or more frequent, or else all of them. Empty if the processes have none.
std::string describe_sites(std::string_view key, const std::vector<Site>& known,
                           const Processes& processes);

/// The same after a semicolon, to end a sentence with.
std::string from_sites(std::string_view key, const std::vector<Site>& known,
                       const Processes& processes);

}  // namespace paceline
