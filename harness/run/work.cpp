#include "run/work.hpp"

#include "base/error.hpp"
#include "baseline/names.hpp"
#include "run/from_files.hpp"
#include "run/gpus.hpp"

namespace paceline {
namespace {

void check_usage(const WorkOptions& options) {
  const int sources = static_cast<int>(!options.test_dir.empty()) +
                      static_cast<int>(!options.command.empty()) +
                      static_cast<int>(!options.from.empty());
  if (sources != 1) {
    throw Error(
        "Say what to measure, in one way: --test-dir BUILD, or --baselines DIR with `--suite NAME "
        "-- COMMAND` or with --from PATH.");
  }
  if (options.test_dir.empty() && options.baselines.empty())
    throw Error("Say where the baselines are: --baselines DIR.");
  if (!options.command.empty() && options.suite.empty())
    throw Error("Name the command's suite: --suite NAME.");
  if (std::filesystem::is_regular_file(options.baselines)) {
    throw Error(options.baselines +
                ": is a file. --baselines takes the folder that holds a folder for each device.");
  }
}

Job job_from_options(const WorkOptions& options, const Selection& selection) {
  Job job;
  Suite& suite = job.suite;
  suite.name = options.suite.empty() ? "unnamed" : options.suite;
  suite.baselines = options.baselines;
  suite.command = {options.command, options.environment, options.working_directory,
                   options.timeout_seconds};
  suite.format = parse_format(options.format);
  if (options.host || options.gpu) suite.host = options.host;
  suite.device = options.device;
  suite.build_type = options.build_type;
  apply_settings(suite);
  take_ctest_gpu(suite);
  suite.name = options.suite;
  if (!options.test.empty()) job.tests = {options.test};
  if (!selection.pattern().empty()) {
    job.wanted = [selection, name = suite.name](const std::string& each) {
      return selection.matches(name, each);
    };
  }
  return job;
}

/// A results folder has its cases already, so `-R` can only take some away.
void narrow_results(Job& job, const Selection& selection) {
  if (!job.evidence_is_complete) return;
  job.wanted = nullptr;
  for (auto each = job.evidence->begin(); each != job.evidence->end();) {
    const std::string& name = each->first.name;
    each = name.empty() || selection.matches(job.suite.name, name) ? std::next(each)
                                                                   : job.evidence->erase(each);
  }
}

Path scratch_folder(const WorkOptions& options) {
  const std::string& build = options.test_dir.empty() ? options.entry_of : options.test_dir;
  return build.empty() ? Path() : reports_folder(build);
}

}  // namespace

Work::Work(const WorkOptions& options, const std::string& revision)
    : selection_(options.pattern),
      baselines_(revision),
      gatherer_(baselines_, scratch_folder(options)) {
  check_usage(options);
  if (!options.test_dir.empty()) {
    jobs_ = select_jobs(build_.emplace(options.test_dir, options.config), selection_, baselines_);
  } else if (options.from.empty()) {
    jobs_ = {job_from_options(options, selection_)};
  } else {
    jobs_ = jobs_from_files(options.from, job_from_options(options, selection_));
    for (Job& job : jobs_) narrow_results(job, selection_);
  }
  for (Job& job : jobs_) {
    if (options.tolerance_percent) job.suite.tolerance_percent = options.tolerance_percent;
  }
}

void Work::for_each_job(const std::function<std::vector<CaseKey>(Job&)>& act) {
  Seen seen;
  bool any = false;
  const auto run = [&](Job& job) {
    for (CaseKey& key : act(job)) {
      any = true;
      if (build_) seen.emplace(job.suite.name, std::move(key.name), std::move(key.device));
    }
  };
  for (Job& job : jobs_) run(job);
  if (build_) {
    for (Job& job : find_orphans(*build_, selection_, gatherer_.devices(), seen, baselines_))
      run(job);
  }
  if (!any) {
    throw Error(selection_.pattern().empty()
                    ? "No measurement was made. Check the command and its filter."
                    : selection_.matches_nothing());
  }
}

}  // namespace paceline
