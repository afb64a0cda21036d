#pragma once

#include <set>
#include <string>
#include <string_view>

namespace paceline {

/// The functions of a CUDA binary that can launch a child kernel or a graph, themselves or through
/// a function that they call. CUPTI's records neither show such work nor hint at it.
std::set<std::string> device_side_launchers(std::string_view cubin);

}  // namespace paceline
