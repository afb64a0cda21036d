#pragma once

#include <functional>

#include "judge/metric.hpp"
#include "run/baselines.hpp"

namespace paceline {

using WantsMore =
    std::function<bool(const std::vector<Measurement>& processes, const Entry* entry)>;

/// Collects the processes of jobs, from their commands or their files.
class Gatherer {
 public:
  /// `scratch` is where the protocol's files go; empty for the system's temporary folder.
  Gatherer(Baselines& baselines, Path scratch)
      : baselines_(baselines), scratch_(std::move(scratch)) {}

  /// Runs the job's command, and again for each case for which `wants_more` says so.
  Evidence gather(Job& job, const WantsMore& wants_more);

  /// The case's baseline; null if it has none, or failed.
  const Entry* entry(const Job& job, const Evidence::value_type& each);

  /// Every device that a process has named so far.
  const std::set<std::string>& devices() const { return devices_; }

 private:
  Evidence run(const Job& job, const WantsMore& wants_more);

  Baselines& baselines_;
  Path scratch_;
  std::set<std::string> devices_;
};

inline Policy policy_of(const Job& job) {
  return {job.suite.tolerance_percent, job.sequence, true};
}

}  // namespace paceline
