#pragma once

#include <functional>
#include <vector>

namespace paceline {

/// The middle value, or the mean of the middle two. Zero for no values.
double median(std::vector<double> values);

/// The value that so large a share of them lies under. Zero for no values.
double quantile(std::vector<double> values, double share);

/// What `get`, a function or a member, gives for each item.
template <class T, class Get>
std::vector<double> values_of(const std::vector<T>& items, Get get) {
  std::vector<double> values;
  values.reserve(items.size());
  for (const T& item : items) values.push_back(std::invoke(get, item));
  return values;
}

template <class T, class Get>
double median_of(const std::vector<T>& items, Get get) {
  return median(values_of(items, get));
}

/// The mean of all but the `left_out` largest values. Zero if none is left.
double trimmed_mean(std::vector<double> values, std::size_t left_out);

/// Half the width of a 95% interval for the median, from order statistics.
double median_uncertainty(std::vector<double> values);

/// The nearest number with that many significant digits.
double round_to_digits(double value, int digits);

}  // namespace paceline
