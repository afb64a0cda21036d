#pragma once

#include <functional>
#include <memory>

#include "base/text.hpp"
#include "baseline/git.hpp"
#include "judge/metric.hpp"
#include "run/cards.hpp"
#include "run/evidence.hpp"
#include "run/progress.hpp"
#include "run/suite.hpp"

namespace paceline {

/// Processes that were not started by this run.
struct Given {
  JobEvidence evidence;
  bool is_complete = false;        ///< It is of results, which have their missing cases already.
  bool is_among_variants = false;  ///< The same files hold results of another variant.
  std::string commit;              ///< What they ran, if they say.
  std::shared_ptr<Cards> cards =
      std::make_shared<Cards>();              ///< Those of the run that they are from.
  std::vector<Measurement> lines;             ///< Selected or not, until `cards` has heard them.
  std::optional<std::set<std::string>> seen;  ///< The decisions that they knew of.
  std::map<CaseKey, std::optional<Reference>> judged_by;
  std::set<CaseKey> failed_pairs;  ///< Slower than a reference build.
};

/// What one CTest entry does: some or all of a suite.
struct Job {
  Suite suite;
  std::set<std::string> tests;                     ///< Empty for the whole suite.
  std::function<bool(const std::string&)> wanted;  ///< Narrows the cases further, if set.
  std::set<std::string>
      named;                   ///< What `--case` names. For a kernel, that may be its architecture.
  std::optional<Given> given;  ///< Set if nothing is to be run.
  Sequence sequence = Sequence::confirming;
  bool demands_all = false;  ///< A doubt about a pass makes it inconclusive.
  std::optional<Ahead> ahead;
  /// What a kernel check read. If the check is gone, its tables are empty.
  std::optional<UsageTables> kernels;

  std::shared_ptr<const SuiteTimes> suite_times;  ///< Of a trace, once it has its evidence.

  /// `<suite>.<test>` for a job of one test; else `<suite>`.
  std::string entry_name() const {
    return tests.size() == 1 && !suite.one_process ? suite.name + "." + *tests.begin() : suite.name;
  }

  /// Whether the job is to judge a case.
  bool covers(const std::string& name) const {
    return (tests.empty() || owner_among(tests, name) != nullptr) && (!wanted || wanted(name));
  }

  bool covers(const CaseKey& key) const {
    return covers(key.name) ||
           (suite.is_kernel_check && named.count(full_name(suite.name, key.device)) > 0);
  }

  /// The same for a line. A test that failed or could not run may have had a wanted case.
  bool covers(const Measurement& line) const {
    return covers(line.name) ||
           (line.status >= Status::unavailable && (suite.framework || line.name == suite.name));
  }

  /// The commit that its processes ran; empty if that is not known.
  std::string commit() const {
    return given && !given->commit.empty() ? given->commit : git_folder(suite.baselines).head();
  }

  Policy policy() const {
    return {suite.tolerance_percent, sequence, 0, demands_all, suite_times.get()};
  }
};

}  // namespace paceline
