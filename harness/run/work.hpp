#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "run/gather.hpp"
#include "run/orphans.hpp"
#include "verbs/options.hpp"

namespace paceline {

/// The jobs that a command line of `check` or `update` asks for.
class Work {
 public:
  /// `revision` is the git commit whose baselines to read; empty for the files on disk.
  explicit Work(const WorkOptions& options, const std::string& revision = {});

  const std::optional<BuildTree>& build() const { return build_; }
  std::size_t job_count() const { return jobs_.size(); }
  Gatherer& gatherer() { return gatherer_; }
  Baselines& baselines() { return baselines_; }

  /// Calls `act` for each job, and then for the baselines that none answered for. `act` gathers the
  /// job and returns its cases' keys. Throws if `-R` selected nothing at all.
  void for_each_job(const std::function<std::vector<CaseKey>(Job&)>& act);

 private:
  Selection selection_;
  Baselines baselines_;
  std::optional<BuildTree> build_;
  Gatherer gatherer_;
  std::vector<Job> jobs_;
};

}  // namespace paceline
