#pragma once

#include <string>
#include <vector>

#include "base/json/document.hpp"
#include "model/values.hpp"

namespace paceline {

struct DeviceFacts {
  std::string name;
  std::string uuid;
  Number peak_gb_per_s;
  Number nominal_mhz;
  Number power_limit_w;
  Number other_processes;
  bool display = false;
  bool mps = false;
};

/// A case may take at most `ratio` times as long as another case in the same process.
struct AtMost {
  double ratio = 1;
  std::string other;
  double other_us = 0;
};

/// What the test itself asks for.
struct TestLimits {
  Number tolerance_percent;
  Number wall_tolerance_percent;
  Number budget_us;
  std::vector<AtMost> at_most;
  Number max_launches;
  bool no_allocations = false;
  bool no_synchronization = false;
  Number max_memory_bytes;
  bool first_call = false;
  std::map<std::string, double> counter_tolerance_percent;
  std::vector<std::string> ignore;  ///< The gauges that are reported, and not gated.
};

enum class Status { measured, skipped, unavailable, error };
constexpr std::array<std::string_view, 4> names(Status /*tag*/) {
  return {"measured", "skipped", "unavailable", "error"};
}

/// One case in one process: a line of the measurement protocol.
struct Measurement {
  std::string name;
  Status status = Status::measured;
  std::string reason;  ///< Why it was not measured.

  DeviceFacts device;
  Setup setup;
  Software software;
  std::string timer_note;  ///< Why the timer is not CUPTI.
  bool unoptimized = false;
  TestLimits limits;

  Times samples_us;
  std::vector<double> warmup_us;
  bool unsteady = false;  ///< The warm-up ran out of time before the times settled.
  Number invalid_samples;
  Number tick_us;

  Readings gauges;              ///< Those that the samples do not give.
  bool leaks_unproven = false;  ///< Time ran out while a cache could still have been filling.
  Traits traits;
  std::vector<Kernel> kernels;
  std::vector<Site> sites;
  Fingerprint fingerprint;
  Traced traced;
  WorkCounts work;
  bool counts_work = false;  ///< The command obeys PACELINE_WORK.
  std::string work_note;     ///< Why it could not count the work.

  Number sm_mhz;
  Number best_sm_mhz;  ///< The highest clock that this process saw.
  Number longest_pause_us;
  Number paused_percent;    ///< The share of the time that brief pauses took, if any was seen.
  Number cpu_wait_percent;  ///< The share of the time that the measuring thread had no core.
  std::string throttle;
  Canaries canaries_us;
};

using Processes = std::vector<const Measurement*>;

/// How a case that has a baseline came to be skipped.
enum class Skip {
  by_itself,
  by_edit,  ///< It was deleted, renamed or disabled.
  not_run   ///< No process was asked for it, so nothing says that it is gone.
};

/// Why there is no measurement.
struct Absence {
  Status status = Status::error;
  std::string reason;
  Skip skip = Skip::by_itself;
  Sweep sweep{};
};

/// What one process wrote.
struct Output {
  std::vector<Measurement> lines;
  std::vector<Absence> faults;           ///< Those that no single case answers for.
  std::vector<std::string> unreached{};  ///< The tests that the tool stopped it short of.

  /// Takes a line that names no case for a fault.
  void add(Measurement line);
};

/// What the processes of one case gave.
struct Evidence {
  std::vector<Measurement> processes;  ///< Those that measured it, in the order in which they ran.
  std::optional<Absence> absence;      ///< The worst reason of any process that has none.

  void add(Measurement line);
  void add(Absence more);
};

/// The protocol's line for a case that has no times.
Measurement unmeasured(std::string name, Status status, std::string reason,
                       std::string device = {});

Processes all_of(const std::vector<Measurement>& processes);

/// The metric that stands for a case: the first of gpu, transfer and wall that it has.
Metric main_metric(const Times& times);

/// Whether the times are those of a case with no GPU work that Paceline can see.
inline bool is_host_case(const Times& times) { return main_metric(times) == Metric::wall; }

inline bool has_times(const Measurement& process) {
  return !process.samples_us[main_metric(process.samples_us)].empty();
}

/// The median of the main metric.
double main_time_us(const Measurement& measurement);

/// The median time in which the GPU worked or copied.
double busy_us(const Measurement& measurement);

/// The median, over the processes, of a metric's medians.
double median_us(const Processes& processes, Metric metric);

/// The mean of a metric's samples, without strays. Nothing if they are too few.
Number mean_us(const Measurement& process, Metric metric);

/// A call is far slower than the usual one if it takes over this.
double least_slow_call_us(double usual_us);

/// How many calls in a row each process of a baseline has watched for such a one.
double calls_watched(double usual_us);

/// What such calls add to the mean of the times. Zero if they are too few to be more than strays.
double added_by_slow_calls_us(const std::vector<double>& times_us);

/// The quick calls of a process are this share of them.
constexpr double kQuickCalls = 0.1;

/// Whether a mean is known to hold few waits for a core.
bool is_mean_quiet(const Measurement& process, Metric metric);

/// The test's own tolerance, or else the suite's.
inline Number tolerance_percent_of(const Measurement& process, const Number& suite_percent) {
  return process.limits.tolerance_percent ? process.limits.tolerance_percent : suite_percent;
}

Canaries medians_of(const CanaryTimes& times);

/// Each process's times of the canaries that tell of a moment.
CanaryTimes canaries_of_moments(const Processes& processes);

/// The parts that all the processes agree on.
Fingerprint fingerprint_of(const Processes& processes);

/// The first one's, with the parts of its sweep that they all agree on: a value may print otherwise
/// in each process.
Setup setup_of(const Processes& processes);

/// What the processes say of their sweep, or else what the absence does.
Sweep sweep_of(const Evidence& evidence);

/// The calls that any of the processes counted.
WorkCounts work_of(const Processes& processes);

inline bool empty(const Fingerprint& parts) { return parts.values == Fingerprint().values; }
inline bool empty(const WorkCounts& work) { return work.values == WorkCounts().values; }

/// Each kernel of the processes, the longest first, with its median time and the parts of its
/// fingerprint that they agree on.
std::vector<Kernel> kernels_of(const Processes& processes);

/// Those of the first process that names any.
std::vector<Site> sites_of(const Processes& processes);

/// The median of each trait.
Traits traits_of(const Processes& processes);

/// One line of the protocol, with its line feed.
std::string to_line(const Measurement& measurement);

Measurement read_measurement(const json::Node& object);

/// The lines of one process. A broken line becomes an error that names `file` and the line.
Output parse_lines(std::string_view text, const std::string& file);

}  // namespace paceline
