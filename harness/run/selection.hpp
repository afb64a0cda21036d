#pragma once

#include <functional>
#include <string>

#include "run/baselines.hpp"
#include "run/build_tree.hpp"
#include "run/job.hpp"

namespace paceline {

/// The cases that a run has come upon.
struct Found {
  std::set<std::string> names;  ///< Each `<suite>.<case>`.
  bool may_hide_more = false;   ///< A test failed or could not run, so its cases are not known.

  void add(const CaseResult& result) {
    names.insert(full_name(result));
    if (starts_with(result.device, "sm_")) names.insert(full_name(result.suite, result.device));
    may_hide_more =
        may_hide_more || result.verdict == Verdict::error || result.verdict == Verdict::unavailable;
  }
};

/// The cases that a command line asks for: by the pattern of `-R`, by the names of `--case`, or
/// all. A name that ends in `/*` takes a test with its labels, and `<suite>.*` a whole suite.
class Selection {
 public:
  Selection() = default;
  Selection(std::string pattern, const std::vector<std::string>& cases);

  bool is_everything() const { return !search_ && cases_.empty(); }
  bool matches(const std::string& suite, const std::string& name) const;
  bool matches_all_of(const std::string& suite) const;

  /// Makes a job cover no others.
  void narrow(Job& job) const;

  /// Whether it names a test, and so may want any of its labels.
  bool takes_test(const std::string& suite, const std::string& test) const;

  /// Whether a test, or a suite if that is empty, could have a selected case that no baseline
  /// knows. A pattern cannot tell, so it says so only if `widely`.
  bool may_select_from(const std::string& suite, const std::optional<std::string>& test,
                       bool widely) const;

  /// Throws if nothing was found, or a named case was not.
  void expect(const Found& found) const;

 private:
  std::string pattern_;
  std::function<bool(const std::string&)> search_;
  std::set<std::string> cases_;
};

/// A job for each CTest entry of a suite.
std::vector<Job> entries_of(const Suite& suite);

/// The entries of a build that can hold a selected case, narrowed to those cases.
std::vector<Job> select_jobs(const BuildTree& build, const Selection& selection,
                             Baselines& baselines);

}  // namespace paceline
