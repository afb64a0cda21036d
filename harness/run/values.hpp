#pragma once

// A case of a sweep is judged by the baseline of its value, wherever that stood.

#include "run/baselines.hpp"

namespace paceline {

/// The values that a run has met, by device and by name.
class SweepValues {
 public:
  void add(const Suite& suite, const CaseKey& key, const Sweep& sweep);

  /// Moves the baselines of a suite to where their values are now. `ran` are the tests that were
  /// run, or none for all. The suite's listing may tell the values of the others.
  void follow(const Suite& suite, const std::set<std::string>& ran, Baselines& baselines);

 private:
  using Met = std::map<std::string, Sweep>;
  std::map<std::pair<std::string, std::string>, std::map<std::string, Met>> met_;
};

/// The same for one device, by the listing alone.
void follow_listed_values(const Suite& suite, const std::string& device, Baselines& baselines);

}  // namespace paceline
