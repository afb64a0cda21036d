#include "verbs/judged.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "baseline/consent.hpp"
#include "baseline/git.hpp"
#include "baseline/names.hpp"
#include "baseline/store.hpp"
#include "publish.hpp"
#include "report/advice.hpp"
#include "report/explain.hpp"
#include "report/trace.hpp"
#include "report/usage.hpp"
#include "run/from_files.hpp"

namespace paceline {
namespace {

void pick_variant(UpdateCommand& command, const Suite& suite) {
  command.options.insert(command.options.end(), {"--variant", variant_word(suite.variant)});
}

/// Whether a copy of a suite's results may come to lie beside those of another variant.
bool uses_variants(const Suite& suite) {
  if (!suite.variant.empty()) return true;
  const std::vector<Path> files = list_baselines(suite.baselines);
  return std::any_of(files.begin(), files.end(),
                     [](const Path& file) { return !variant_of(file.parent_path()).empty(); });
}

UpdateCommand repeating(const Job& job, const JobSource& source) {
  UpdateCommand command{os::own_executable(), {}, {}};
  std::vector<std::string>& options = command.options;
  if (!source.build.empty()) {
    options = {"--test-dir", source.build};
    if (!source.config.empty()) options.insert(options.end(), {"--config", source.config});
    if (source.tolerance_percent)
      options.insert(options.end(), {"--tolerance", fmt::format("{}", *source.tolerance_percent)});
    for (const std::string& gauge : source.ignore)
      options.insert(options.end(), {"--ignore", gauge});
    return command;
  }
  options = options_of(job.suite);
  if (!job.tests.empty()) options.insert(options.end(), {"--test", *job.tests.begin()});
  if (!source.from.empty() && job.given && job.given->is_among_variants)
    pick_variant(command, job.suite);
  command.source = source.from.empty() ? launched_command(job.suite).arguments : source.from;
  command.source.insert(command.source.begin(), source.from.empty() ? "--" : "--from");
  return command;
}

/// The reader has the repository, but not this machine's paths.
UpdateCommand from_results(const Job& job, const Path& results) {
  UpdateCommand command{"paceline",
                        {"--baselines", git_folder(job.suite.baselines).relative()},
                        {"--from", git_folder(results).relative()}};
  if (uses_variants(job.suite)) pick_variant(command, job.suite);
  return command;
}

}  // namespace

Results explained(const Job& job, std::vector<CaseResult> cases) {
  Results results;
  results.strict = job.suite.strict;
  results.tolerance_percent = job.suite.tolerance_percent;
  results.cases = std::move(cases);
  for (CaseResult& result : results.cases) explain(result);
  if (job.suite.is_trace) name_findings(results.cases);
  if (job.suite.is_kernel_check) fold_kernels(results.cases, job.kernels, job.demands_all);
  return results;
}

void note_decisions(const Job& job, std::vector<CaseResult>& cases, Decisions& decisions) {
  for (CaseResult& result : cases) {
    if (result.name && result.verdict != Verdict::error)
      result.seen = decisions.on(job.suite, {*result.name, result.device}, result.evidence);
  }
}

void add_advice(Results& results, const Job& job, const JobSource& source) {
  const UpdateCommand whole = repeating(job, source);
  std::optional<UpdateCommand> from_copy;  // Made once, and only if needed: it lists a folder.
  std::map<std::optional<std::string>, std::size_t> devices_of;
  for (const CaseResult& result : results.cases) ++devices_of[result.name];
  for (CaseResult& result : results.cases) {
    if (result.verdict == Verdict::skipped) continue;
    if (result.verdict == Verdict::pass && result.is_traced) continue;
    if (result.verdict == Verdict::pass && need_of(result) == Need::nothing) continue;
    UpdateCommand here = whole;
    // A finding has tests that the run may have left out.
    if (!result.culprit.empty())
      here.options.insert(here.options.end(), source.selection.begin(), source.selection.end());
    // Consent covers what it names, and a case's name alone would take it on every device.
    const bool is_ambiguous = devices_of[result.name] > 1 || source.devices.names().size() > 1;
    if (is_ambiguous && job.suite.device.empty() && !result.device.empty())
      here.options.insert(here.options.end(), {"--device", result.device});
    std::optional<UpdateCommand> elsewhere;
    if (!source.results.empty() && source.from.empty() &&
        (job.suite.strict || result.verdict == Verdict::regressed)) {
      if (!from_copy) from_copy = from_results(job, source.results);
      elsewhere = from_copy;
    }
    if (elsewhere && is_ambiguous)
      elsewhere->options.insert(elsewhere->options.end(), {"--device", result.device});
    advise(result, here, elsewhere, source.has_reference);
  }
  if (!job.suite.is_kernel_check) return;
  const bool has_results = !source.results.empty() && source.from.empty() && job.suite.strict;
  advise_on_ungated_kernels(
      results.cases, whole,
      has_results ? std::optional(from_results(job, source.results)) : std::nullopt);
}

Results with_verdicts_file(const std::string& file, const std::function<Results()>& verb) {
  if (file.empty()) return verb();
  clear_verdicts(file);
  Results results;
  try {
    results = verb();
  } catch (const Error& error) {
    results.cases.emplace_back().reason = error.what();
    os::write_file(file, to_text(results, Detail::verdicts));
    throw;
  }
  os::write_file(file, to_text(results, Detail::verdicts));
  return results;
}

}  // namespace paceline
