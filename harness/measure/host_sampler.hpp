#pragma once

#include "model/measurement.hpp"
#include "paceline/meter.hpp"

namespace paceline {

/// All that the sampler needs of the CPU.
class Host {
 public:
  struct Probe {
    double canary_us = 0;
    double wait_percent = 0;
  };

  virtual ~Host() = default;
  virtual double now_us() = 0;

  /// How long this thread has waited for a core so far.
  virtual double cpu_wait_us() = 0;
  /// Does fixed arithmetic for about that long.
  virtual Probe probe(double duration_us) = 0;
  virtual double time_memory_canary_us() = 0;
};

Host& this_host();

/// Warms a body up and samples it, with short bodies in batches. Fills in all that is measured.
void sample_host(Host& host, const detail::Options& options, const detail::Calls& body,
                 Measurement& measurement, bool is_thorough = false);

}  // namespace paceline
