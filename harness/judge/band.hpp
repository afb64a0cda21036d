#pragma once

#include <vector>

namespace paceline {

struct Tolerance {
  double share = 0;
  double floor_us = 0;
};

/// Processes that landed close together.
struct Mode {
  double median_us = 0;
  double fastest_us = 0;
  double slowest_us = 0;
  std::size_t processes = 0;
};

/// The times that pass.
struct Band {
  std::vector<Mode> modes;  ///< Fastest first.
  double lower_us = 0;
  double limit_us = 0;
};

/// Splits process medians at each gap that is over 10% and over `floor_us`.
std::vector<Mode> split_into_modes(std::vector<double> medians_us, double floor_us);

/// The slowest time that still passes for a mode.
double upper_limit(const Mode& mode, const Tolerance& tolerance);

Band band_of(std::vector<Mode> modes, const Tolerance& tolerance);

/// The median of the mode that a time is closest to.
double nearest_mode_us(const Band& band, double time_us);

}  // namespace paceline
