#include <algorithm>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "baseline/git.hpp"
#include "report/documents.hpp"
#include "report/escape.hpp"
#include "report/text.hpp"
#include "run/publish.hpp"
#include "run/verdicts.hpp"
#include "run/work.hpp"

namespace paceline {
namespace {

/// What stays in the results if CTest kills the entry before it has a verdict.
Results unfinished(const Job& job) {
  const std::string name = job.tests.size() == 1 ? *job.tests.begin() : "";
  const std::vector<Measurement> processes{
      unmeasured(name, Status::error, "the check was stopped before it had a verdict")};
  Results results;
  results.strict = job.suite.strict;
  CaseResult& result = results.cases.emplace_back(judge(processes, nullptr, {}).result);
  result.suite = job.suite.name;
  result.processes = processes;
  return results;
}

std::string describe_cases(const Results& results, bool coloured) {
  std::string text;
  std::map<std::string, std::size_t> devices_of;
  for (const CaseResult& result : results.cases) ++devices_of[full_name(result)];
  for (const CaseResult* result : worst_first(results)) {
    text += describe_case(*result, coloured);
    if (devices_of[full_name(*result)] > 1) text += "  on " + printable(result->device) + "\n";
  }
  return text;
}

class Check {
 public:
  explicit Check(const CheckOptions& options)
      : options_(options), work_(options.work, options.against) {
    const std::optional<BuildTree>& tree = work_.build();
    build_ = tree ? tree->folder() : Path(options.work.entry_of);
    config_ = tree ? tree->config_to_name() : options.work.config;
    results_folder_ =
        options.results.empty() && !build_.empty() ? results_folder(build_) : Path(options.results);
    all_.whole_run = tree.has_value();
  }

  Results run() {
    if (all_.whole_run) clear_run(build_);
    work_.for_each_job([&](Job& job) { return check(job); });
    suggest_renames(all_);
    if (all_.whole_run) {
      write_reports(reports_folder(build_), all_);
      add_to_step_summary(all_);
      print("\n" + describe_run(all_, coloured_));
    } else {
      std::string text = describe_cases(all_, coloured_);
      for (const std::string& line : closing_lines(all_))
        text += all_.cases.size() > 1 ? printable(line) + "\n" : "";
      print(text);
    }
    return std::move(all_);
  }

 private:
  std::vector<CaseKey> check(Job& job) {
    job.suite.strict = job.suite.strict || options_.strict;
    const bool keeps = !results_folder_.empty();
    const std::string entry =
        job.evidence ? job.suite.name + " given " + std::to_string(++given_) : entry_name(job);
    if (keeps && !job.evidence) save_results(results_folder_, entry, unfinished(job));

    const Advisor advisor(job, build_, config_, options_.work.from);
    Results results = judge_job(job, work_.gatherer(), work_.baselines(), advisor, keeps);
    if (!options_.against.empty()) {
      for (CaseResult& result : results.cases) result.advice.clear();  // No update changes a tag.
    }
    if (keeps) {
      results.commit = job.commit.empty() ? git_folder(job.suite.baselines).head() : job.commit;
      save_results(results_folder_, entry, results);
    }
    if (all_.whole_run) {
      for (const CaseResult* result : worst_first(results)) print(verdict_line(*result, coloured_));
    }

    all_.strict = all_.strict || results.strict;
    all_.commit = results.commit;
    std::vector<CaseKey> keys;
    for (const CaseResult& result : results.cases) keys.push_back({result.name, result.device});
    all_.cases.insert(all_.cases.end(), std::make_move_iterator(results.cases.begin()),
                      std::make_move_iterator(results.cases.end()));
    return keys;
  }

  const CheckOptions& options_;
  Work work_;
  Path build_;
  std::string config_;
  Path results_folder_;
  Results all_;
  std::size_t given_ = 0;
  bool coloured_ = wants_colour(os::output_is_terminal());
};

}  // namespace

int run_check(const CheckOptions& options) {
  Results results;
  try {
    results = Check(options).run();
  } catch (const Error& error) {
    // Whoever reads the file must not find the last run's verdict there.
    results.cases.emplace_back().reason = error.what();
    if (!options.json.empty()) os::write_file(options.json, to_text(results, Detail::verdicts));
    throw;
  }
  if (!options.json.empty()) os::write_file(options.json, to_text(results, Detail::verdicts));
  if (options.cdash || os::is_on(os::environment("PACELINE_CDASH")))
    print(cdash_measurements(results));
  if (!options.bisect) return outcome_of(results).exit_code;
  results.strict = true;  // A commit is good only if every case was judged.
  return outcome_of(results).exit_code;
}

}  // namespace paceline
