#include <algorithm>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "judge/code.hpp"
#include "publish.hpp"
#include "report/advice.hpp"
#include "report/documents.hpp"
#include "report/explain.hpp"
#include "report/pairs.hpp"
#include "run/build_lock.hpp"
#include "run/look_ahead.hpp"
#include "run/reference_build.hpp"
#include "run/results_folder.hpp"
#include "run/sharing.hpp"
#include "verbs/judged.hpp"
#include "verbs/options.hpp"

namespace paceline {
namespace {

/// What stays in the results if CTest kills the entry before it has a verdict.
Results unfinished(const Job& job) {
  CaseResult result =
      fault_of(job.suite, {Status::error, "the check was stopped before it had a verdict"});
  if (job.tests.size() == 1) result.name = *job.tests.begin();
  return explained(job, {result});
}

/// Whether a run is of whole suites, and so replaces all their results.
bool is_of_whole_suites(const Request& request) {
  return request.pattern.empty() && request.cases.empty() && request.test.empty();
}

/// Law 4: an old result is never read as new, even if this run ends in an error at once.
void clear_last_run(const CheckOptions& options) {
  const Request& request = options.request;
  std::set<std::string> suites{request.suite.name};
  if (!request.test_dir.empty()) {
    clear_run(request.test_dir);
    const BuildTree build(request.test_dir, request.config);
    for (const Suite& suite : build.suites()) suites.insert(suite.name);
  }
  const auto is_read = [&](const std::string& path) {
    return os::is_within(os::resolved(options.results), os::resolved(path)) ||
           os::is_within(os::resolved(path), os::resolved(options.results));
  };
  if (!options.results.empty() && is_of_whole_suites(request) &&
      std::none_of(request.from.begin(), request.from.end(), is_read))
    clear_results(options.results, [&](const std::string& suite, const Path& file) {
      return suites.count(suite) > 0 ||
             (request.suite.name.empty() && contains(file.filename().native(), "-given-"));
    });
}

Path reference_folder(const CheckOptions& options) {
  if (!options.reference.empty() || !options.request.from.empty() || !options.against.empty())
    return options.reference;
  const Path folder = os::environment("PACELINE_REFERENCE");
  // CTest has changed folders, and left the shell's variable as it was.
  const bool is_entry = !options.request.entry_of.empty();
  return is_entry && !folder.empty() ? os::environment("PWD") / folder : folder;
}

class Check {
 public:
  explicit Check(const CheckOptions& options)
      : options_(options), plan_(options.request, options.against), decisions_(plan_.baselines()) {
    const Request& request = options.request;
    const std::optional<BuildTree>& tree = plan_.build();
    source_ = {tree ? tree->folder() : Path(request.entry_of),
               tree ? tree->config_to_name() : request.config,
               request.from,
               tree ? request.tolerance_percent : Number(),
               tree ? request.suite.ignore : std::vector<std::string>(),
               {}};
    for (const Job& job : plan_.jobs()) {
      if (!job.given) continue;
      for (const auto& each : job.given->evidence.cases) source_.devices.add(each.first.device);
    }
    results_folder_ = options.results;
    if (results_folder_.empty() && !source_.build.empty())
      results_folder_ = results_folder(source_.build);
    // Else the folder may hold older results, which no advice may accept.
    if (options.results.empty() || is_of_whole_suites(request)) source_.results = results_folder_;
    if (!request.pattern.empty()) source_.selection = {"-R", request.pattern};
    for (const std::string& name : request.cases)
      source_.selection.insert(source_.selection.end(), {"--case", name});
    all_.whole_run = tree.has_value();
    if (const Path folder = reference_folder(options); !folder.empty()) {
      std::optional<BuildTree> own;
      if (!source_.build.empty()) own.emplace(source_.build, request.config);
      reference_.emplace(folder, request.config, own);
      source_.has_reference = true;
    }
  }

  Results run() {
    report_ignored(plan_.ignored_files(), options_.bisect || !options_.against.empty() ||
                                              is_strict(Suite()) ||
                                              os::is_on(os::environment("PACELINE_STRICT")));
    if (std::optional<Results> results = from_shared_processes()) {
      keep(plan_.jobs().front(), std::move(*results));
    } else {
      plan_.run([&](Job& job) { return begin(job); },
                [&](const Job& job, std::vector<CaseResult> cases) {
                  keep(job, finished(job, std::move(cases)));
                });
    }
    suggest_renames(all_, os::own_executable());
    if (all_.whole_run) {
      write_reports(reports_folder(source_.build), all_);
      add_to_step_summary(all_);
    }
    const Request& request = options_.request;
    Printing printing =
        printing_for(os::output_is_terminal(), all_.whole_run && options_.results.empty(),
                     request.entry_of.empty() ? Speaker::alone : Speaker::entry);
    printing.reader.has_whole_suites = is_of_whole_suites(request);
    print(describe_run(all_, printing));
    return std::move(all_);
  }

 private:
  /// CTest has decided it for its entries, and a guard of a release is strict in its own way.
  bool is_strict(const Suite& suite) const {
    return suite.strict || options_.strict ||
           (options_.request.entry_of.empty() && options_.against.empty() &&
            is_strict_by_ci(suite));
  }

  Goal begin(Job& job) {
    job.suite.strict = is_strict(job.suite);
    job.demands_all = job.suite.strict || options_.bisect || !options_.against.empty();
    // It takes two runs to confirm a rise, against a reference build too.
    const bool has_second_runs = job.suite.is_trace && reference_;
    if (results_folder_.empty()) return has_second_runs ? Goal::results : Goal::verdict;
    if (!job.given) save_results(results_folder_, job.entry_name(), unfinished(job));
    return job.suite.strict || has_second_runs ? Goal::results
                                               : Goal::verdict;  // For `update --from`.
  }

  /// The results of a CTest entry, if it need not run alone.
  std::optional<Results> from_shared_processes() {
    const Request& request = options_.request;
    if (request.entry_of.empty() || request.test.empty() || !request.suite.can_share())
      return std::nullopt;
    Job entry = plan_.jobs().front();
    const Goal goal = begin(entry);
    return LookAhead(request.entry_of, request.config, entry).results([&](Job& job) {
      Results results = finished(job, plan_.runner().run_together(job, goal));
      // A reference build that has settled nothing here may do so alone.
      take_out_doubtful(job, results.cases, [&](const CaseResult& each) {
        return reference_ ? each.verdict == Verdict::pass &&
                                (each.is_paired || !needs_reference_build(each))
                          : is_good_news(each.verdict);
      });
      return results;
    });
  }

  Results finished(const Job& job, std::vector<CaseResult> cases) {
    // Results that were judged again know no more than they did at first.
    const bool is_first_hand =
        options_.against.empty() &&
        !(job.given && !options_.request.from.empty() && job.given->is_complete);
    if (!results_folder_.empty() && is_first_hand) note_decisions(job, cases, decisions_);
    for (CaseResult& result : cases) {
      if (!is_first_hand && job.given && job.given->seen)
        result.seen.emplace(job.given->seen->begin(), job.given->seen->end());
    }
    if (reference_ && !job.given && job.suite.is_trace) reference_->settle_traces(job, cases);
    Results results = explained(job, std::move(cases));
    results.against = all_.against = options_.against;
    if (reference_ && !job.given && !job.suite.is_kernel_check && !job.suite.is_trace)
      ask_reference(job, results.cases);
    if (options_.against.empty()) {
      add_advice(results, job, source_);
    } else {
      add_reasons_since(results, job.suite);  // No update changes a tag.
    }
    if (!results_folder_.empty()) results.commit = job.commit();
    return results;
  }

  void ask_reference(const Job& job, std::vector<CaseResult>& cases) {
    const MakeLaunch launch =
        real_processes(source_.build.empty() ? Path() : reports_folder(source_.build));
    for (CaseResult& result : cases) {
      if (needs_reference_build(result) && reference_->is_outdated_for(job, result))
        leave_unpaired(result, "a slowdown or a gain of it was recorded after the reference build");
    }
    for (auto& [place, paired] : job.ahead ? reference_->run_together(job, cases, launch)
                                           : reference_->run(job, cases, launch))
      take_pairs(cases[place], std::move(paired.result), paired.a);
  }

  void keep(const Job& job, Results results) {
    if (!results_folder_.empty() && job.given) {
      save_results(results_folder_, job.suite.name + " given " + std::to_string(++given_), results);
    } else if (!results_folder_.empty()) {
      save_results_by_entry(results_folder_, job, results);
    }
    all_.strict = all_.strict || results.strict;
    all_.commit = results.commit;
    all_.cases.reserve(std::max(all_.cases.capacity(), results.cases.size()));
    std::move(results.cases.begin(), results.cases.end(), std::back_inserter(all_.cases));
  }

  void add_reasons_since(Results& results, const Suite& suite) {
    for (CaseResult& result : results.cases) {
      const Case* entry = result.reference
                              ? plan_.baselines().entry(suite, {*result.name, result.device})
                              : nullptr;
      if (entry == nullptr) continue;
      for (const LogRow& each : entry->log) {
        if (each.reason.empty()) continue;
        result.details.push_back(describe(each));
        if (!result.cause.empty()) result.cause += "; accepted: " + each.reason;
      }
    }
  }

  const CheckOptions& options_;
  Plan plan_;
  Decisions decisions_;
  JobSource source_;
  std::optional<ReferenceBuild> reference_;
  Path results_folder_;
  Results all_;
  std::size_t given_ = 0;
};

}  // namespace

int run_check(const CheckOptions& options) {
  Results results = with_verdicts_file(options.json, [&] {
    const std::string& build = options.request.test_dir;
    const os::Lock turn = build.empty() ? os::Lock() : reserve_build(build);
    clear_last_run(options);
    return Check(options).run();
  });
  if (options.cdash || os::is_on(os::environment("PACELINE_CDASH")))
    print(cdash_measurements(results));
  if (options.bisect) results.strict = true;  // A commit is good only if every case was judged.
  return options.request.entry_of.empty() ? exit_code_of(results) : exit_code_of_entry(results);
}

}  // namespace paceline
