#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "baseline/conflicts.hpp"
#include "publish.hpp"
#include "report/escape.hpp"
#include "report/explain.hpp"
#include "report/usage.hpp"
#include "run/from_files.hpp"
#include "run/results_folder.hpp"
#include "verbs/options.hpp"

namespace paceline {
namespace {

int exit_code_of_update(const std::vector<UpdateRow>& rows, bool strict, bool lacks_device) {
  const auto any = [&](Change change) {
    return std::any_of(rows.begin(), rows.end(),
                       [&](const UpdateRow& row) { return row.change == change; });
  };
  if (any(Change::failed)) return exit_code::kError;
  if (any(Change::refused)) return exit_code::kRegressed;
  if (any(Change::disturbed) || any(Change::unconfirmed)) return exit_code::kUnfitMachine;
  if (strict && lacks_device) return exit_code::kUnfitMachine;
  const auto was_measured = [](const UpdateRow& row) { return row.change != Change::not_measured; };
  if (std::any_of(rows.begin(), rows.end(), was_measured)) return exit_code::kPassed;
  return strict ? exit_code::kUnfitMachine : exit_code::kSkipped;
}

/// Merges the baselines that git left in conflict. Returns the exit code, if there were any.
std::optional<int> merge(const Request& request, bool dry_run) {
  std::optional<int> code;
  for (const Path& folder :
       BaselinesOptions{request.suite.baselines, {request.test_dir, request.config}}.folders()) {
    for (const auto& [file, error] : merge_conflicts(folder, dry_run)) {
      const char* done = dry_run ? "Would merge" : "Merged";
      print(fmt::format("{} both sides of {}\n", error.empty() ? done : "Cannot merge",
                        printable(error.empty() ? file.string() : error)));
      code = error.empty() ? code.value_or(exit_code::kPassed) : exit_code::kError;
    }
  }
  return code;
}

void narrow_to_regressed(Request& request, UpdateSettings& settings) {
  if (request.from.empty() && request.test_dir.empty())
    throw Error("--regressed reads the results of a run. Give --test-dir BUILD, or --from PATH.");
  const std::vector<std::string> paths =
      request.from.empty() ? std::vector<std::string>{results_folder(request.test_dir)}
                           : request.from;
  for (const CaseResult& result : load_results(result_files(paths).files).cases) {
    if (result.verdict != Verdict::regressed || result.is_traced) continue;
    if (!request.variant.empty() && request.variant != variant_word(result.variant)) continue;
    add_once(request.cases, full_name(result));
    settings.only.insert({full_name(result), result.device, result.variant});
  }
  if (request.cases.empty()) {
    throw Error(join(paths, ", ") +
                ": no timed case or kernel regressed in these results. Name a case by --case, or a "
                "trace's finding by --finding.");
  }
}

}  // namespace

int run_update(Request request, UpdateSettings settings) {
  const std::optional<int> merged = merge(request, settings.dry_run);
  const bool has_work = !request.test_dir.empty() || !request.from.empty() ||
                        !request.suite.command.arguments.empty();
  if (merged && (settings.dry_run || !has_work)) return *merged;
  if (settings.regressed) narrow_to_regressed(request, settings);
  Plan plan(request);
  report_ignored(plan.ignored_files(), false);
  Updater updater(settings, plan.jobs(), plan.runner(), plan.baselines());
  std::vector<UpdateRow> rows;
  bool strict = false;
  bool lacks_device = false;
  std::set<std::string> unfound(settings.findings.begin(), settings.findings.end());
  plan.run(
      [&](Job& job) {
        strict = strict || job.suite.strict || is_strict_by_ci(job.suite);
        return updater.goal();
      },
      [&](const Job& job, std::vector<CaseResult> results) {
        std::vector<UpdateRow> own;
        for (auto& [result, update] : updater.update(job, std::move(results))) {
          explain(result);
          unfound.erase(result.culprit);
          lacks_device =
              lacks_device || (result.verdict == Verdict::unavailable && !result.is_optional);
          own.push_back(describe_update(result, update, settings.consent));
        }
        if (job.suite.is_trace) fold_traces(own, job.suite.name);
        if (job.suite.is_kernel_check) fold_kernels(own, job.suite.name);
        std::move(own.begin(), own.end(), std::back_inserter(rows));
      });

  print(describe_updates(rows, settings.consent,
                         printing_for(os::output_is_terminal(), false, Speaker::alone)));
  for (const Path& file : updater.written())
    print(fmt::format("{} {}\n", settings.dry_run ? "Would write" : "Wrote",
                      printable(file.string())));
  if (updater.written().empty() && !merged) print("No baseline file changed.\n");
  if (!unfound.empty())
    throw Error("--finding " + *unfound.begin() +
                " names no finding of this run. Give it as the report's command does.");
  return exit_code_of_update(rows, strict, lacks_device);
}

}  // namespace paceline
