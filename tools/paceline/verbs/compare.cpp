#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "judge/ratio.hpp"
#include "report/changes.hpp"
#include "report/escape.hpp"
#include "run/evidence.hpp"
#include "run/gpus.hpp"
#include "run/launch.hpp"
#include "run/publish.hpp"
#include "run/selection.hpp"

namespace paceline {
namespace {

/// One build's half of a comparison. A build that lacks the entry has no job, and measures nothing.
class Side {
 public:
  Side(const Job* job, const Path& build) : job_(job) {
    if (job != nullptr) launcher_.emplace(job->suite, reports_folder(build));
  }

  void measure(std::size_t pair, const std::vector<CaseKey>& pending) {
    if (!launcher_) return;
    if (pair == 0) {
      add_process(evidence, *job_, launcher_->measure(0, {job_->tests.begin(), job_->tests.end()}));
    } else {
      add_confirmation(evidence, pending, launcher_->measure(pair, names_of(pending)));
    }
  }

  Evidence evidence;

 private:
  const Job* job_;
  std::optional<Launcher> launcher_;
};

void compare_entry(const std::array<const Job*, 2>& jobs, const CompareOptions& options,
                   Results& results) {
  const Suite& suite = (jobs[1] == nullptr ? jobs[0] : jobs[1])->suite;
  const std::optional<os::Lock> reservation = reserve_device(suite);
  Side a(jobs[0], options.build_a);
  Side b(jobs[1], options.build_b);
  const auto judge_case = [&](const CaseKey& key) {
    return judge_pairs(a.evidence[key], b.evidence[key], options.tolerance_percent);
  };
  const auto keys = [&] {
    std::set<CaseKey> all;
    for (const Side* side : {&a, &b}) {
      for (const auto& each : side->evidence) all.insert(each.first);
    }
    return std::vector<CaseKey>(all.begin(), all.end());
  };

  std::vector<CaseKey> pending;
  for (std::size_t pair = 0; pair == 0 || !pending.empty(); ++pair) {
    // In the order A B B A, so that neither a drift nor going first favours a side.
    (pair % 2 == 0 ? a : b).measure(pair, pending);
    (pair % 2 == 0 ? b : a).measure(pair, pending);
    if (pair == 0) pending = keys();
    pending.erase(std::remove_if(pending.begin(), pending.end(),
                                 [&](const CaseKey& key) { return judge_case(key).settled; }),
                  pending.end());
  }
  for (const CaseKey& key : keys())
    results.cases.emplace_back(judge_case(key).result).suite = suite.name;
}

}  // namespace

int run_compare(const CompareOptions& options) {
  const Selection selection(options.pattern);
  Baselines baselines;  // Only for -R, which they tell the labels of each test.
  const std::array jobs{
      select_jobs(BuildTree(options.build_a, options.config), selection, baselines),
      select_jobs(BuildTree(options.build_b, options.config), selection, baselines)};
  std::map<std::string, std::array<const Job*, 2>> entries;
  for (std::size_t side = 0; side < jobs.size(); ++side) {
    for (const Job& job : jobs[side]) entries[entry_name(job)][side] = &job;
  }

  Results results;
  results.strict = true;  // Whoever asks for a comparison wants to know if there was none.
  results.whole_run = true;
  std::size_t started = 0;
  for (const auto& [name, pair] : entries) {
    print(fmt::format("[{}/{}] {}\n", ++started, entries.size(), printable(name)));
    compare_entry(pair, options, results);
  }
  if (results.cases.empty()) throw Error(selection.matches_nothing());
  print(describe_ratios(results, wants_colour(os::output_is_terminal())));
  if (!options.json.empty()) os::write_file(options.json, to_text(results, Detail::verdicts));
  return outcome_of(results).exit_code;
}

}  // namespace paceline
