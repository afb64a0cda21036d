#pragma once

#include <string>
#include <vector>

#include "model/verdict.hpp"

namespace paceline {

using Processes = std::vector<const Measurement*>;

/// Each kernel of the processes, with its median time, the longest first.
std::vector<Kernel> kernels_of(const Processes& processes);

/// As in `launches 3 -> 4`, for each count that no process has as the reference has it.
std::vector<std::string> changed_counts(const Processes& processes, const Reference& reference);

/// Why times cannot be held against the entry; empty if they can.
std::string setup_difference(const Setup& known, const Measurement& process);

/// What changed beside the times: kernels, counts, overlap, host work. A line each.
std::vector<std::string> explain_change(const Processes& processes, const Reference& reference,
                                        const std::vector<Comparison>& comparisons);

/// The device, where the reference came from, and each version that is another now.
std::string describe_origin(const Measurement& process, const Reference& reference);

}  // namespace paceline
