#pragma once

#include "measure/device.hpp"

namespace paceline {

/// Whether the tool started this process for the work counters, and not for times.
bool counts_work();

/// Counts the work of a few calls of a body. Where the machine refuses, the measurement says why.
void count_work(Device& device, const detail::Options& options, const detail::Calls& body,
                Measurement& measurement);

}  // namespace paceline
