#pragma once

#include <string>

#include "judge/judge.hpp"
#include "run/job.hpp"

namespace paceline {

/// Writes the commands that a reader should run next, ready to paste.
class Advisor {
 public:
  /// `build` is empty unless the run belongs to one; `config` unless that has several.
  Advisor(const Job& job, Path build, const std::string& config,
          const std::vector<std::string>& from);

  std::vector<std::string> advise(const Judgement& judgement) const;

 private:
  std::string update_command(const std::string& name) const;

  const Job& job_;
  Path build_;
  std::string work_;
  std::string command_;
};

/// Where a suite has a missing case and a new one, suggests `rename` for the likest pair.
void suggest_renames(Results& results);

}  // namespace paceline
