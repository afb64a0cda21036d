#pragma once

#include <functional>
#include <string>

#include "run/baselines.hpp"
#include "run/build_tree.hpp"

namespace paceline {

/// What `-R` asks for. An empty pattern matches everything.
class Selection {
 public:
  explicit Selection(std::string pattern);

  const std::string& pattern() const { return pattern_; }
  bool matches(const std::string& suite, const std::string& name) const;

  /// The error for a run in which the pattern selected nothing.
  std::string matches_nothing() const {
    return "-R " + pattern_ + " matches no case. It is held against <suite>.<case>.";
  }

 private:
  std::string pattern_;
  std::function<bool(const std::string&)> search_;
};

/// A job for each CTest entry of a suite.
std::vector<Job> entries_of(const Suite& suite);

/// The entries of a build that can hold a selected case, narrowed to those cases.
std::vector<Job> select_jobs(const BuildTree& build, const Selection& selection,
                             Baselines& baselines);

}  // namespace paceline
