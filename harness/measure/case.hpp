#pragma once

#include <string>
#include <vector>

#include "model/measurement.hpp"
#include "paceline/meter.hpp"

namespace paceline {

/// Measures one case of a test on the device that its options name.
/// Throws `Error` for a wrong option or a failed measurement, and `Unavailable` without a GPU.
Measurement measure_case(const std::string& test, const detail::Options& options,
                         const detail::Calls& body, unsigned attempt);

/// Gives each `at_most` the time of the case that it names. Throws if the test has no such case.
void resolve_ratios(std::vector<Measurement>& cases);

/// The line that an executable prints for a case.
std::string describe(const Measurement& measurement);

}  // namespace paceline
