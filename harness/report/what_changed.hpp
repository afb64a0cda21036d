#pragma once

// What is different about a case, beside its times.

#include <string>
#include <vector>

#include "model/verdict.hpp"

namespace paceline {

/// As in `timer cupti -> events, cache warm -> cold`.
std::string describe(const Mismatch& mismatch);

/// Kernels, counts, overlap and host work. A line each.
std::vector<std::string> explain_change(const Processes& processes, const Reference& reference,
                                        const std::vector<Comparison>& comparisons);

/// The device, where the reference came from, and each version that is another now.
std::string describe_origin(const Measurement& process, const Reference& reference);

}  // namespace paceline
