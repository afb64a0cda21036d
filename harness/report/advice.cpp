#include "report/advice.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "baseline/consent.hpp"
#include "baseline/record.hpp"
#include "judge/gauges.hpp"
#include "report/escape.hpp"
#include "report/gauges.hpp"

namespace paceline {
namespace {

constexpr const char* kReferenceAdvice =
    "A reference build may settle it: --reference BUILD, or PACELINE_REFERENCE.";

std::string words(const std::vector<std::string>& arguments) {
  std::string text;
  for (const std::string& argument : arguments) text += " " + shell_word(argument);
  return text;
}

std::string lead_for(Need need) {
  switch (need) {
    case Need::gauges:
    case Need::gain:
      return "To lock the gain in: ";
    case Need::slower_kind:
      return "If the code is unchanged, and the card is why: ";
    case Need::slower:
      return "If this is intended: ";
    case Need::removal:
      return "If it is gone for good: ";
    default:
      return "To record it: ";
  }
}

Remedy remedy_of(const std::string& lead, const UpdateCommand& command, Need need) {
  return {lead + shell_word(command.tool) + " update" + words(command.options),
          std::string(need == Need::removal ? " --prune" : "") +
              (needs_reason(need) ? " --accept \"why\"" : "") + words(command.source)};
}

bool has_fallen_gauge(const CaseResult& result) {
  if (!result.reference) return false;
  const Gauges& known = result.reference->gauges;
  return !fallen_gauges(known, tightened(*result.reference, all_of(result.evidence.processes)))
              .empty();
}

bool is_of_unoptimized_build(const CaseResult& result) {
  if (result.usage && result.usage->table) return result.usage->table->unoptimized;
  const std::vector<Measurement>& processes = result.evidence.processes;
  return std::any_of(processes.begin(), processes.end(), is_unoptimized);
}

/// The start of a `rename` in the folder of a case's baseline.
std::string rename_command(const std::string& tool, const CaseResult& result) {
  const auto folder = std::filesystem::path(result.baseline_file).parent_path().parent_path();
  return shell_word(tool) + " rename" + words({"--baselines", folder});
}

bool has_living_label(const Results& results, const CaseResult& gone) {
  return std::any_of(results.cases.begin(), results.cases.end(), [&](const CaseResult& each) {
    return !each.comparisons.empty() && belongs_to(full_name(each), full_name(gone));
  });
}

/// The case of the same sweep that has the value of a missing one, and no baseline of it.
const CaseResult* heir_of_value(const Results& results, const CaseResult& gone) {
  if (text_of(gone.sweep).empty()) return nullptr;
  for (const CaseResult& each : results.cases) {
    if ((each.verdict == Verdict::new_case || each.verdict == Verdict::incomparable) &&
        each.sweep == gone.sweep && each.device == gone.device && each.suite == gone.suite &&
        are_of_one_sweep(each.name.value_or(""), gone.name.value_or(""), gone.sweep))
      return &each;
  }
  return nullptr;
}

}  // namespace

void advise(CaseResult& result, const UpdateCommand& here,
            const std::optional<UpdateCommand>& from_results, bool has_reference) {
  const Need need = need_of(result);
  if (need == Need::better_machine ||
      (result.verdict == Verdict::inconclusive && !needs_reason(need))) {
    result.advice = {"Run it again, or on another machine. `paceline doctor` checks this one."};
    if (!has_reference) result.advice.emplace_back(kReferenceAdvice);
    return;
  }
  // A new kind of card and new gauges are the whole run's matter, and its closing lines say what to
  // do.
  if (need == Need::nothing || need == Need::fingerprint || need == Need::kind ||
      (need == Need::gauges && !has_fallen_gauge(result)))
    return;
  if (need != Need::removal && is_of_unoptimized_build(result)) {
    result.advice = {"An unoptimized build cannot be recorded. Use one for Release, without -G."};
    return;
  }
  const std::string variant =
      result.variant.empty() ? "" : "PACELINE_VARIANT=" + result.variant + " ";
  if (need == Need::slower_kind && !has_reference) result.advice = {kReferenceAdvice};
  const bool has_changed = need == Need::slower_kind && result.change.code == Sameness::changed;
  result.remedies = {remedy_of(lead_for(has_changed ? Need::slower : need) + variant, here, need)};
  if (from_results) {
    result.remedies.push_back(
        remedy_of("Without this machine, from a copy of its results: ", *from_results, need));
  }
  if (!result.moved_from.empty()) {
    result.advice.push_back("If the value only moved: " + rename_command(here.tool, result) +
                            words({"--value=" + text_of(result.sweep),
                                   full_name(result.suite, result.moved_from), full_name(result)}));
  } else if (result.mismatch && may_have_moved(result)) {
    result.advice.emplace_back("If another case has its old value now, rename that one first.");
  }
  for (const Remedy& remedy : result.remedies)
    result.advice.push_back(advice_line(remedy, {full_name(result)}));
}

std::string advice_line(const Remedy& remedy, const std::set<std::string>& cases) {
  std::string line = remedy.before;
  for (const std::string& name : cases) line += words({"--case", name});
  return line + remedy.after;
}

void suggest_renames(Results& results, const std::string& tool) {
  constexpr std::size_t kMostSuggestions = 100;
  std::size_t suggestions = 0;
  std::set<const CaseResult*> taken;
  for (CaseResult& gone : results.cases) {
    if (gone.verdict != Verdict::missing || !gone.name || ++suggestions > kMostSuggestions)
      continue;
    if (const CaseResult* heir = heir_of_value(results, gone)) {
      gone.advice = {"Its value is now that of " + full_name(*heir) + ". Rename it first."};
      gone.remedies.clear();
      continue;
    }
    const CaseResult* best = nullptr;
    for (const CaseResult& fresh : results.cases) {
      const bool related = fresh.suite == gone.suite || fresh.name == gone.name;
      if (fresh.verdict != Verdict::new_case || !fresh.name || fresh.device != gone.device ||
          !related || contradict(gone.sweep, fresh.sweep) || taken.count(&fresh) > 0)
        continue;
      if (best == nullptr || likeness(*gone.name, *fresh.name) > likeness(*gone.name, *best->name))
        best = &fresh;
    }
    if (best == nullptr) continue;
    taken.insert(best);
    const auto name = [](const CaseResult& each) {
      return each.usage ? each.suite : full_name(each);  // A kernel check is renamed whole.
    };
    gone.advice.insert(gone.advice.begin(),
                       "If it was renamed: " + rename_command(tool, gone) +
                           (has_living_label(results, gone) ? " --exact" : "") +
                           words({name(gone), name(*best)}));
  }
}

}  // namespace paceline
