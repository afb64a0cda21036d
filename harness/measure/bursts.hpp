#pragma once

#include "measure/caller.hpp"
#include "measure/pacing.hpp"
#include "measure/watch.hpp"

namespace paceline {

/// Takes samples in bursts that are too short for the power limit, with a look at the clock after
/// each. Every method adds to the samples that it is given, until the goal is met, and leaves none
/// if its timer keeps failing. It returns how many were invalid.
class Bursts {
 public:
  /// `sample_us` is what one sample costs.
  Bursts(Caller& caller, Watch& watch, bool is_sustained, double sample_us)
      : caller_(caller), watch_(watch), is_sustained_(is_sustained), sample_us_(sample_us) {}

  /// `time_us` prepares and times one sample. A time that is not above zero is invalid.
  std::size_t time(const SamplingGoal& goal, std::vector<double>& times_us,
                   const std::function<double()>& time_us);
  std::size_t trace(const SamplingGoal& goal, Records records, std::vector<TracedSample>& samples);

  Caller& caller() const { return caller_; }
  bool is_sustained() const { return is_sustained_; }
  double sample_us() const { return sample_us_; }

 private:
  std::size_t repeat(const SamplingGoal& goal, std::vector<double>& times_us,
                     const std::function<void(std::size_t count)>& take);

  Caller& caller_;
  Watch& watch_;
  bool is_sustained_;
  double sample_us_;
};

}  // namespace paceline
