#include "judge/band.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"

namespace paceline {

std::vector<Mode> split_into_modes(std::vector<double> medians_us, double floor_us) {
  constexpr double kGap = 0.10;
  std::sort(medians_us.begin(), medians_us.end());
  std::vector<Mode> modes;
  for (auto first = medians_us.begin(); first != medians_us.end();) {
    auto last = std::adjacent_find(first, medians_us.end(), [&](double a, double b) {
      return b - a > std::max(kGap * a, floor_us);
    });
    if (last != medians_us.end()) ++last;
    modes.push_back(
        {median({first, last}), *first, *(last - 1), static_cast<std::size_t>(last - first)});
    first = last;
  }
  return modes;
}

double upper_limit(const Mode& mode, const Tolerance& tolerance) {
  // Stored medians have four digits, so the slowest process may have been a little above its own.
  return std::max({mode.median_us * (1 + tolerance.share), mode.median_us + tolerance.floor_us,
                   mode.slowest_us * 1.0005});
}

Band band_of(std::vector<Mode> modes, const Tolerance& tolerance) {
  const Mode& fastest = modes.front();
  const double lower =
      std::min({fastest.median_us / (1 + tolerance.share), fastest.median_us - tolerance.floor_us,
                fastest.fastest_us * 0.9995});
  const double limit = upper_limit(modes.back(), tolerance);
  return {std::move(modes), lower, limit};
}

double nearest_mode_us(const Band& band, double time_us) {
  return std::min_element(band.modes.begin(), band.modes.end(),
                          [&](const Mode& a, const Mode& b) {
                            return std::abs(a.median_us - time_us) <
                                   std::abs(b.median_us - time_us);
                          })
      ->median_us;
}

}  // namespace paceline
