#pragma once

#include <functional>
#include <map>
#include <string>

#include "measure/call_kind.hpp"
#include "measure/fingerprint.hpp"
#include "measure/ledger.hpp"
#include "measure/stack.hpp"
#include "measure/trace.hpp"
#include "model/measurement.hpp"
#include "paceline/meter.hpp"

namespace paceline {

/// What one resident GPU thread saw.
struct Probe {
  double sm_mhz = 0;
  double longest_pause_us = 0;
  double tick_us = 0;
  double paused_us = 0;  ///< All pauses that a free card would not have, together.
};

struct DriverCall {
  CallFacts facts;
  std::string name;  ///< As the body made it, which may be the runtime's.
  std::uint32_t id = 0;
  std::uint64_t handle = 0;  ///< What it takes, gives back or queries.
  bool is_pending = false;   ///< A query found the work unfinished.

  // Where it was made, if that was asked.
  Stack stack{};
  std::string kernel{};
  std::pair<std::string, std::string> python{};
};

/// The driver calls of one call of a body.
struct DriverCalls {
  std::vector<DriverCall> made;
  std::uint32_t default_stream = 0;  ///< The id of the legacy default stream, in records.
  double direct_launches = 0;        ///< Each must have a record. Zero if a stream was captured.
  double graph_launches = 0;
  Number pool_threshold_bytes;  ///< The lowest release threshold of the pools that it used.
  std::map<std::string, double> local_bytes;  ///< By symbol; activity records get this wrong.
  Arguments arguments;
  std::string unseen;       ///< Why some of the work has no records; empty if that is not known.
  std::string older_cupti;  ///< Says so if it is older than the runtime, whose calls it may lack.
};

/// Serial records make kernels run one at a time.
enum class Records { concurrent, serial };

/// Counts the work in ranges of time. A method throws `Error` if it cannot.
class Profiler {
 public:
  virtual ~Profiler() = default;

  virtual void start(std::size_t ranges) = 0;
  virtual void open(const std::string& name) = 0;
  virtual void close() = 0;
  virtual WorkCounts finish(std::size_t ranges) = 0;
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
  /// What enqueueing one costs it at this moment, with no wait in the time.
  virtual double time_enqueue_us() = 0;
  /// A running count of these launches. While resources are followed, it has the body's too, and
  /// its memsets and copies, which the driver may make by a kernel.
  virtual double launch_count() = 0;
  /// A fixed piece of the CPU's work.
  virtual double time_host_us() = 0;
  /// A fixed copy from pinned memory, and back. Nothing if the host has none to pin.
  virtual Number time_bus_us() = 0;

  /// Why the driver holds the clock down; empty if it does not, or will not say.
  virtual std::string throttle() = 0;

  /// Why there is no tracing; empty if there is.
  virtual std::string tracing_obstacle() = 0;
  virtual Trace trace(const Work& work, Records records) = 0;
  /// Runs a marker kernel to its end.
  virtual void mark(Activity::Kind marker) = 0;
  /// Learns the kernels of the work, so that the next `count_calls` can read their arguments.
  virtual void rehearse(const Work& work) = 0;
  /// Afterwards graphs are not watched. It takes time to find where each call was made.
  virtual DriverCalls count_calls(const Work& work, bool with_sites) = 0;

  /// Without tracing, has `take_memory_events` tell of every resource during the work.
  virtual void follow_resources(const Work& work) = 0;
  /// Reads the arguments in each graph that is instantiated from now on, which takes time.
  virtual void watch_graphs() = 0;
  /// The allocations and frees of this trace, since they were last taken.
  virtual std::vector<MemoryEvent> take_memory_events() = 0;
  /// The most memory that graphs hold during the work. If no graph has any, the work is not run.
  virtual double graph_memory_bytes(const Work& work) = 0;
  virtual double time_by_events_us(const Work& work) = 0;
  /// The same, but the GPU is held for `gate_us`, so that the host gets ahead. Zero if the driver
  /// cannot hold every stream.
  virtual double time_behind_gate_us(const Work& work, double gate_us) = 0;
  /// The least that this reads: the time of a marker kernel behind a gate.
  virtual double time_gated_marker_us() = 0;

  /// Throws where counters are refused. Once it has started, nothing can be timed any more.
  virtual Profiler& profiler() = 0;

  /// The timer's tick under tracing, which before Hopper is finer than without.
  Number traced_tick_us;
  /// The clock that the last case settled at, and the highest that any of this process has.
  double settled_mhz = 0;
  double best_mhz = 0;
  /// When the last case's probes ended, if they saw no pause.
  Number found_free_us;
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

/// Whether the GPU is no longer as this process found it: reset, another one, with much of its
/// memory taken or with a part of its cache set aside.
bool device_is_spent();

}  // namespace paceline
