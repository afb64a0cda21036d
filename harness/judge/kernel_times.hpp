#pragma once

// A kernel may get much slower while the call, of which it is a small part, stays in its band.

#include <map>

#include "judge/metric.hpp"
#include "judge/reading.hpp"

namespace paceline {

/// By the key that each kernel has now. Those that came are held against those that went.
std::map<std::string, Reading> read_kernel_times(const Measurement& process, const Machine& machine,
                                                 const Reference& reference, const Limits& limits,
                                                 const Policy& policy);

/// The gauges of kernels whose place one has taken that the process ignores.
std::vector<std::string> replaced_by_ignored(const Measurement& process,
                                             const Reference& reference);

}  // namespace paceline
