#include "run/plan.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "baseline/names.hpp"
#include "run/countdown.hpp"
#include "run/from_files.hpp"
#include "run/gpus.hpp"
#include "run/sharing.hpp"

namespace paceline {
namespace {

void check_usage(const Request& request) {
  const Suite& suite = request.suite;
  const int sources = static_cast<int>(!request.test_dir.empty()) +
                      static_cast<int>(!suite.command.arguments.empty()) +
                      static_cast<int>(!request.from.empty());
  if (sources != 1) {
    throw Error(
        "Say what to measure, in one way: --test-dir BUILD, or --baselines DIR with `--suite NAME "
        "-- COMMAND` or with --from PATH.");
  }
  if (!request.variant.empty() && request.from.empty())
    throw Error(
        "--variant picks among the results of --from. To measure one, set PACELINE_VARIANT.");
  if (request.test_dir.empty() && suite.baselines.empty())
    throw Error("Say where the baselines are: --baselines DIR.");
  if (!suite.command.arguments.empty() && suite.name.empty())
    throw Error("Name the command's suite: --suite NAME.");
  if (std::filesystem::is_regular_file(suite.baselines)) {
    throw Error(suite.baselines.string() +
                ": is a file. --baselines takes the folder that holds a folder for each device.");
  }
}

Job job_from(const Request& request, const Selection& selection) {
  Job job;
  job.suite = request.suite;
  apply_settings(job.suite);
  take_ctest_gpu(job.suite);
  if (!request.test.empty()) job.tests = {request.test};
  selection.narrow(job);
  return job;
}

Path scratch_folder(const Request& request) {
  const std::string& build = request.test_dir.empty() ? request.entry_of : request.test_dir;
  return build.empty() ? Path() : reports_folder(build);
}

}  // namespace

Plan::Plan(const Request& request, const std::string& revision)
    : selection_(request.pattern, request.cases),
      leaves_kernels_(request.no_kernels),
      baselines_(revision),
      runner_(baselines_, real_processes(scratch_folder(request)),
              request.entry_of.empty() ? Cards() : Cards(cards_file(request.entry_of))) {
  check_usage(request);
  if (!request.test_dir.empty()) {
    if (!request.suite.device.empty()) device_ = dashed(request.suite.device);
    build_.emplace(request.test_dir, request.config).require_checkout();
    jobs_ = join_jobs(select_jobs(*build_, selection_, baselines_));
  } else if (request.from.empty()) {
    jobs_ = {job_from(request, selection_)};
  } else {
    const Job pattern = job_from(request, selection_);
    ResultFiles found = result_files(request.from);
    ignored_files_ = std::move(found.ignored);
    jobs_ = jobs_from_files(found.files, pattern, selection_, request.variant);
    for (Job& job : jobs_) runner_.prepare_given(job);
    pool_architectures(jobs_);
    for (Job& job : find_lost(jobs_, pattern, selection_, baselines_)) {
      job.given.value().is_among_variants = jobs_.front().given.value().is_among_variants;
      jobs_.push_back(std::move(job));
    }
  }
  for (Job& job : jobs_) {
    if (request.tolerance_percent) job.suite.tolerance_percent = request.tolerance_percent;
    for (const std::string& gauge : request.suite.ignore)
      add_once(job.suite.ignore, checked_gauge_name(gauge));
  }
}

void Plan::run(const Before& before, const After& after) {
  Seen seen;
  Found found;
  const auto run_job = [&](Job& job) {
    if (job.suite.is_kernel_check && leaves_kernels_) return;
    std::vector<CaseResult> results = runner_.run(job, before(job));
    for (const CaseResult& result : results) {
      if (build_ && result.name) seen[job.suite.name].emplace(*result.name, result.device);
    }
    const auto is_elsewhere = [&](const CaseResult& each) {
      return device_ && !each.device.empty() && dashed(each.device) != *device_;
    };
    results.erase(std::remove_if(results.begin(), results.end(), is_elsewhere), results.end());
    for (const CaseResult& result : results) found.add(result);
    if (!results.empty() || !job.given) after(job, std::move(results));
  };
  Countdown countdown("suites and isolated tests", os::now_us());
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    countdown.show(i, jobs_.size());
    if (jobs_[i].suite.is_trace) Countdown::erase();  // Its tests print.
    run_job(jobs_[i]);
  }
  if (build_) {
    for (Job& job : find_orphans(*build_, selection_, runner_.devices(), seen, baselines_))
      run_job(job);
  }
  selection_.expect(found);
}

}  // namespace paceline
