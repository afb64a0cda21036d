#pragma once

// Results go stale when someone accepts, prunes or renames their case. So they list the decisions
// that their baselines held, each by a short digest.

#include "run/baselines.hpp"
#include "run/job.hpp"

namespace paceline {

class Decisions {
 public:
  explicit Decisions(Baselines& baselines) : baselines_(baselines) {}

  /// Those that bear on what an update would do with a case. Throws if its file is broken.
  std::vector<std::string> on(const Suite& suite, const CaseKey& key, const Evidence& evidence);

  /// The cases of a job's given results on which something was decided that they had not seen.
  std::set<CaseKey> stale_cases(const Job& job);

 private:
  /// The renames and removals of a device's cases, by each `<suite>.<case>` that they left free.
  using Past = std::multimap<std::string, std::string>;
  const Past& past_of(const Suite& suite, const Path& device);

  Baselines& baselines_;
  std::map<Path, Past> pasts_;
};

}  // namespace paceline
