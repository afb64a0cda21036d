#pragma once

// Which kernels of a call stand for which of its baseline's.

#include "model/baseline.hpp"
#include "model/measurement.hpp"

namespace paceline {

/// One kernel, or some that took the place of others.
struct Share {
  std::string key;      ///< Of the longest that there is now.
  double known_us = 0;  ///< As stored, with its spread. Zero if the baseline gates none of them.
  double usual_us = 0;  ///< The baseline's median.
  double now_us = 0;
  double launches = 0;
  bool is_alone = true;
  bool is_same_code = false;
  std::vector<std::string> gone{};  ///< The gauges of the kernels that it replaced.
};

/// Joins kernels by name, and then first within a template and last among all that are left: one
/// by one where their times agree, and else all together.
std::vector<Share> shares_of(const Measurement& process, const Reference& reference,
                             const Limits& limits);

}  // namespace paceline
