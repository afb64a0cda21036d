#pragma once

// What the driver calls of one call of a body come to, and where the body makes them.

#include "measure/device.hpp"
#include "measure/leaks.hpp"

namespace paceline {

/// Counts the waits, allocations and uses of the default stream into `out`. `records` and `ledgers`
/// are of the same call. Names the sites of those, of copies and of what was left behind, as far as
/// the calls have theirs.
void count_sites(const DriverCalls& calls, const std::vector<Activity>& records,
                 const Ledgers& ledgers, bool was_given_stream, Measurement& out);

}  // namespace paceline
