#pragma once

// What is different about a case, beside its times.

#include <string>
#include <vector>

#include "model/verdict.hpp"

namespace paceline {

constexpr const char* kFirstCallNotAlone =
    "the first call, since other tests ran before it. Let `paceline` start the program";

constexpr const char* kForDebugging =
    "its kernels were compiled with -G. Take that flag out, or use a build that lacks it";

/// As in `timer cupti -> events, cache warm -> cold`. `known` names the earlier side.
std::string describe(const Mismatch& mismatch, const std::string& known = "the baseline");

/// As in `registers 32 -> 64, grid 4096 -> 128`.
std::string describe_facts(const Kernel& before, const Kernel& now);

/// The device, where the reference came from, and each version that is another now.
std::string describe_origin(const Measurement& process, const Reference& reference);

}  // namespace paceline
