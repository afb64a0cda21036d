#include "base/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace paceline {

double median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  if (values.size() % 2 == 1) return *middle;
  return (*middle + *std::max_element(values.begin(), middle)) / 2;
}

double quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  std::sort(values.begin(), values.end());
  return values[static_cast<std::size_t>(share * static_cast<double>(values.size() - 1))];
}

double trimmed_mean(std::vector<double> values, std::size_t left_out) {
  if (values.size() <= left_out) return 0;
  std::sort(values.begin(), values.end());
  values.resize(values.size() - left_out);
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median_uncertainty(std::vector<double> values) {
  if (values.empty()) return 0;
  std::sort(values.begin(), values.end());
  const auto count = static_cast<double>(values.size());
  const auto low = static_cast<std::size_t>(std::max(0.0, count / 2 - 0.98 * std::sqrt(count)));
  return (values[values.size() - 1 - low] - values[low]) / 2;
}

double round_to_digits(double value, int digits) {
  if (std::abs(value) < 1e-100) return 0;
  const int decimals = digits - 1 - static_cast<int>(std::floor(std::log10(std::abs(value))));
  const double scale = std::pow(10, std::abs(decimals));
  return decimals >= 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
}

}  // namespace paceline
