#pragma once

#include <functional>
#include <map>
#include <string>

#include "measure/trace.hpp"
#include "model/measurement.hpp"
#include "paceline/meter.hpp"

namespace paceline {

/// What one resident GPU thread saw.
struct Probe {
  double sm_mhz = 0;
  double longest_pause_us = 0;
  double tick_us = 0;
};

/// The driver calls of one call of a body.
struct Census {
  double synchronizations = 0;
  double allocations = 0;
  double direct_launches = 0;  ///< Each must have a record. Zero if a stream was captured.
  std::map<std::string, double> local_bytes;  ///< By kernel; activity records get this wrong.
};

/// All that the sampler needs of a GPU. A method throws `Error` on a CUDA error.
class Device {
 public:
  using Work = std::function<void()>;

  virtual ~Device() = default;

  /// Fills in the device, the SM count and the software.
  virtual void describe(Measurement& measurement) = 0;
  virtual CUstream_st* stream() = 0;
  virtual double now_us() = 0;
  /// How long this thread has waited for a core so far.
  virtual double cpu_wait_us() = 0;
  virtual void synchronize() = 0;
  virtual void evict_cache() = 0;

  virtual Probe probe(double duration_us) = 0;
  /// One round of the canaries that describe the card.
  virtual Canaries time_canaries() = 0;
  /// The read canary alone.
  virtual double time_reads_us() = 0;
  /// What a launch costs the host.
  virtual double time_launches_us() = 0;
  /// Why the driver holds the clock down; empty if it does not, or will not say.
  virtual std::string throttle() = 0;

  /// Why there is no tracing; empty if there is.
  virtual std::string tracing_obstacle() = 0;
  virtual Trace trace(const Work& work) = 0;
  /// Runs a marker kernel to its end.
  virtual void mark(Activity::Kind marker) = 0;
  virtual Census count_calls(const Work& work) = 0;
  virtual double time_by_events_us(const Work& work) = 0;

  /// The highest clock that any case of this process has settled at.
  double settled_mhz = 0;
  /// The canaries of the quiet card, once this process has taken them.
  std::optional<Canaries> quiet_canaries_us;
};

/// There is no GPU to measure on.
struct Unavailable {
  std::string reason;
};

/// The GPU that this thread's CUDA calls go to, or the first. Throws `Unavailable`.
/// The first call attaches CUPTI and moves later allocations by an amount that `attempt` seeds.
Device& current_device(unsigned attempt);

/// Whether a CUDA error has made the GPU unusable for the rest of this process.
bool device_is_lost();

}  // namespace paceline
