#pragma once

// A test launches a kernel a few times, on any data, so its time is judged over the whole suite.

#include <map>

#include "model/verdict.hpp"

namespace paceline {

/// One kernel in one test. Where the test's kernels are no longer the baseline's, it stands for all
/// of them, and is the one that gained most.
struct KernelReading {
  std::string key;
  double now_us = 0;
  double baseline_us = 0;
  double limit_us = 0;
  bool is_launched_alike = true;
};

/// Empty unless the baseline and some run were timed.
std::vector<KernelReading> read_kernels(const Reference& reference,
                                        const std::vector<Measurement>& runs,
                                        const Number& tolerance_percent);

class SuiteTimes {
 public:
  /// Adds a test, unless its source has changed.
  void add(const Case& entry, const std::vector<Measurement>& runs,
           const Number& tolerance_percent);

  /// Call it after the last `add`.
  void finish();

  /// `inconclusive` if the kernel is slower, but no more than most of the suite's are.
  Verdict verdict_on(const KernelReading& reading) const;

 private:
  std::map<std::string, KernelReading> sums_;
  double usual_ratio_ = 1;
};

/// The times of a run that a baseline keeps: that of all its work, and each of its longest kernels.
Readings kernel_gauges(const Measurement& run);

}  // namespace paceline
