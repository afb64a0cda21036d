#pragma once

// One call in 20 or 50 that is far slower is in too few samples to show in their mean.

#include <functional>

#include "model/measurement.hpp"

namespace paceline {

/// Takes a first sign of such calls from those that are made anyway, and then looks longer.
class SlowCallSearch {
 public:
  void note(double time_us);

  /// The time of a sample, and how long the thread has waited for a core so far.
  struct Clocks {
    std::function<double()> time_sample_us;
    std::function<double()> cpu_wait_us;
  };

  /// Sets the gauge, unless the host is too busy to tell. A thorough search looks longer even
  /// without a sign.
  void finish(const Clocks& clocks, double sample_us, bool is_thorough, Measurement& out) const;

 private:
  double seen_ = 0;
  double slowest_us_ = 0;
};

}  // namespace paceline
