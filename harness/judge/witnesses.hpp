#pragma once

// Waits and canaries say what a host may have done. Cases that bore as much, and kept their
// baselines, show what it did.

#include <map>
#include <string>
#include <vector>

#include "model/baseline.hpp"
#include "model/measurement.hpp"

namespace paceline {

/// The signs of a host's load that one process showed, and how long its calls should take.
struct HostLoad {
  bool is_of_host_case = false;
  double wait_percent = 0;  ///< Zero unless the host was busy.
  double slowdown = 1;      ///< What its canaries explain.
  double call_us = 0;
};

/// The time of a whole call, or the main metric's if the baseline has no other.
double known_call_us(const Reference& reference);

/// The cases of a run that were measured on a loaded host.
class Witnesses {
 public:
  /// Takes a process of a case that has a baseline. One that shows nothing of the host is left out.
  void add(const std::string& suite, const Measurement& process, const Case& entry,
           const CanaryTimes& card_us);

  /// Whether enough cases bore such a load, and nearly all of them kept their baselines. The
  /// process's own case has no say.
  bool vouch_for(const Measurement& process, const HostLoad& load) const;

 private:
  struct Testimony {
    HostLoad load;
    bool is_unharmed;
  };

  /// By suite and case.
  std::map<std::pair<std::string, std::string>, std::vector<Testimony>> cases_;
};

}  // namespace paceline
