#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "base/digest.hpp"

namespace paceline {

/// The functions of a CUDA binary that can launch a child kernel or a graph, themselves or through
/// a function that they call. CUPTI's records neither show such work nor hint at it.
std::set<std::string> device_side_launchers(std::string_view cubin);

/// The machine code of each function of a CUDA binary, with that of all that it calls.
std::map<std::string, Digest> code_digests(std::string_view cubin);

}  // namespace paceline
