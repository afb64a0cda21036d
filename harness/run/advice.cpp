#include "run/advice.hpp"

#include <algorithm>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "baseline/git.hpp"
#include "report/escape.hpp"
#include "run/build_tree.hpp"

namespace paceline {
namespace {

std::string words(const std::vector<std::string>& arguments) {
  std::string text;
  for (const std::string& argument : arguments) text += " " + shell_word(argument);
  return text;
}

std::string tool(const std::string& variant) {
  static const std::string executable = shell_word(os::own_executable());
  return variant.empty() ? executable : "PACELINE_VARIANT=" + variant + " " + executable;
}

/// How many characters two names share at their starts and at their ends.
std::size_t likeness(const std::string& a, const std::string& b) {
  return static_cast<std::size_t>(
      (std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin()) +
      (std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin()));
}

}  // namespace

Advisor::Advisor(const Job& job, Path build, const std::string& config,
                 const std::vector<std::string>& from)
    : job_(job), build_(std::move(build)) {
  const Suite& suite = job.suite;
  if (!build_.empty()) {
    work_ = words({"--test-dir", build_}) + (config.empty() ? "" : words({"--config", config}));
    return;
  }
  work_ = words({"--baselines", suite.baselines, "--suite", suite.name});
  if (!suite.device.empty()) work_ += words({"--device", suite.device});
  if (suite.format != Format::paceline) work_ += " --format " + std::string(name_of(suite.format));
  for (const std::string& variable : suite.command.environment) work_ += words({"--env", variable});
  if (!suite.command.working_directory.empty())
    work_ += words({"--working-directory", suite.command.working_directory});
  if (!suite.build_type.empty()) work_ += words({"--build-type", suite.build_type});
  if (suite.command.timeout_seconds != os::Command().timeout_seconds)
    work_ += " --timeout " + format_number(suite.command.timeout_seconds);
  if (suite.host) work_ += *suite.host ? " --host" : " --gpu";
  if (suite.tolerance_percent) work_ += " --tolerance " + format_number(*suite.tolerance_percent);
  command_ =
      from.empty() ? " --" + words(launched_command(suite).arguments) : " --from" + words(from);
}

std::string Advisor::update_command(const std::string& name) const {
  return tool(job_.suite.variant) + " update" + work_ +
         words({"-R", exact_pattern(job_.suite.name + "." + name)});
}

std::vector<std::string> Advisor::advise(const Judgement& judgement) const {
  const CaseResult& result = judgement.result;
  const Verdict verdict = result.verdict;
  if (verdict == Verdict::inconclusive &&
      (!judgement.kinship || judgement.kinship->familiar || !judgement.card_excuses_all)) {
    return {
        "Run it again, or on another machine. `paceline doctor` checks this one, and `paceline "
        "compare` needs no baseline."};
  }
  if (verdict != Verdict::missing && !wants_update(judgement)) return {};

  const Verdict compared =
      result.comparisons.empty() ? Verdict::pass : result.comparisons.front().verdict;
  std::string lead = verdict == Verdict::faster ? "To lock the gain in: " : "To record it: ";
  std::string flags;
  if (verdict == Verdict::missing) {
    lead = "If it is gone for good: ";
    flags = " --prune --accept \"why\"";
  } else if (compared == Verdict::regressed || verdict == Verdict::incomparable) {
    lead = "If this is intended: ";
    flags = " --accept \"why\"";
  }
  std::vector<std::string> lines{lead + update_command(result.name) + flags + command_};
  if (!build_.empty() && (job_.suite.strict || verdict == Verdict::regressed)) {
    const Suite& suite = job_.suite;
    // The reader has the repository, but not this machine's paths.
    const GitFolder& git = git_folder(suite.baselines);
    const Path results = git_folder(results_folder(build_)).relative();
    lines.push_back(
        "Without this machine, from a copy of its results: paceline update" +
        words(
            {"--baselines", git.relative(), "-R", exact_pattern(suite.name + "." + result.name)}) +
        (suite.tolerance_percent ? " --tolerance " + format_number(*suite.tolerance_percent) : "") +
        flags + words({"--from", results}));
  }
  return lines;
}

void suggest_renames(Results& results) {
  constexpr std::size_t kMostSuggestions = 100;
  std::size_t suggestions = 0;
  std::set<const CaseResult*> taken;
  for (CaseResult& gone : results.cases) {
    if (gone.verdict != Verdict::missing || ++suggestions > kMostSuggestions) continue;
    const CaseResult* best = nullptr;
    for (const CaseResult& fresh : results.cases) {
      const bool related = fresh.suite == gone.suite || fresh.name == gone.name;
      if (fresh.verdict != Verdict::new_case || fresh.device != gone.device || !related ||
          taken.count(&fresh) > 0)
        continue;
      if (best == nullptr || likeness(gone.name, fresh.name) > likeness(gone.name, best->name))
        best = &fresh;
    }
    const auto is_suggestion = [](const std::string& line) {
      return starts_with(line, "If it was renamed");
    };
    if (best == nullptr || std::any_of(gone.advice.begin(), gone.advice.end(), is_suggestion))
      continue;
    taken.insert(best);
    const Path folder = Path(gone.baseline_file).parent_path().parent_path();
    gone.advice.insert(gone.advice.begin(),
                       "If it was renamed: " + tool({}) + " rename" +
                           words({"--baselines", folder, full_name(gone), full_name(*best)}));
  }
}

}  // namespace paceline
