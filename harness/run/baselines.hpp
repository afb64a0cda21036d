#pragma once

#include <map>
#include <string>

#include "baseline/store.hpp"
#include "run/evidence.hpp"
#include "run/suite.hpp"

namespace paceline {

/// The baselines that a run reads, from whichever folders its suites name.
class Baselines {
 public:
  /// With a git revision, the baselines of that commit.
  explicit Baselines(std::string revision = {}) : revision_(std::move(revision)) {}

  Store& store(const Path& folder);

  /// Throws if the file is broken.
  const Baseline& of(const Suite& suite, const std::string& device);

  /// Null if the case has no baseline.
  const Entry* entry(const Suite& suite, const CaseKey& key);

  /// Null if the file is broken. The run that uses it will report that.
  const Baseline* readable(const Suite& suite, const Path& file);

  /// The suite's baselines on every device that has a readable one.
  std::vector<const Baseline*> on_any_device(const Suite& suite);

 private:
  std::string revision_;
  std::map<Path, Store> stores_;
};

}  // namespace paceline
