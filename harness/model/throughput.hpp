#pragma once

#include <string>

#include "model/measurement.hpp"

namespace paceline {

Number gb_per_s(const Setup& setup, double time_us);
Number gflop_per_s(const Setup& setup, double time_us);

/// As in `2710 GB/s (81% of peak), 452 GFLOP/s`. Empty if the case declared no work.
std::string describe_throughput(const Measurement& measurement, double time_us);

}  // namespace paceline
