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
struct Limits {
  Number tolerance_percent;
  Number wall_tolerance_percent;
  Number budget_us;
  std::vector<AtMost> at_most;
  Number max_launches;
  bool no_allocations = false;
  bool no_synchronization = false;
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
  Limits limits;

  Times samples_us;
  std::vector<double> warmup_us;
  bool unsteady = false;  ///< The warm-up ran out of time before the times settled.
  Number invalid_samples;
  Number tick_us;

  Counts counts;

  std::vector<Kernel> kernels;

  Number sm_mhz;
  Number best_sm_mhz;  ///< The highest clock that this process saw.
  Number longest_pause_us;
  Number cpu_wait_percent;  ///< The share of the time that the measuring thread had no core.
  std::string throttle;
  Per<Canary, Number> canaries_us;
};

/// A free card pauses a thread for about one tick; another process does for a millisecond.
constexpr double kLongestFreePauseUs = 50;

/// A case that has no times, and why.
Measurement unmeasured(std::string name, Status status, std::string reason,
                       std::string device = {});

/// The metric that stands for a case: the first of gpu, transfer and wall that it has.
Metric main_metric(const Times& times);

/// The median of the main metric.
double main_time_us(const Measurement& measurement);

/// One line of the protocol, with its line feed.
std::string to_line(const Measurement& measurement);

Measurement read_measurement(const json::Node& object);

/// The lines of one process. A broken line becomes an error that names `file` and the line.
std::vector<Measurement> parse_lines(std::string_view text, const std::string& file);

}  // namespace paceline
