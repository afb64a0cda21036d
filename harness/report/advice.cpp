#include "report/advice.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "baseline/consent.hpp"
#include "baseline/groups.hpp"
#include "baseline/record.hpp"
#include "report/escape.hpp"

namespace paceline {
namespace {

constexpr const char* kReferenceAdvice =
    "A reference build may settle it: --reference BUILD, or PACELINE_REFERENCE.";

/// What goes before a command, so that it finds the case's baseline.
std::string variant_of(const CaseResult& result) {
  return result.variant.empty() ? "" : "PACELINE_VARIANT=" + result.variant + " ";
}

std::string words(const std::vector<std::string>& arguments) {
  std::string text;
  for (const std::string& argument : arguments) text += " " + shell_word(argument);
  return text;
}

std::string lead_for(Need need) {
  switch (need) {
    case Need::gauges:
    case Need::gain:
      return "To lock the gain in";
    case Need::slower_kind:
      return "If the code is unchanged, and the card is why";
    case Need::refresh:
      return "If this card is the one to go by";
    case Need::raised:
    case Need::slower:
      return "If this is intended";
    case Need::removal:
      return "If it is gone for good";
    default:
      return "To record it";
  }
}

Remedy remedy_of(const std::string& lead, const UpdateCommand& command, Need need) {
  const bool accepts = needs_reason(need) || need == Need::raised;
  return {accepts ? RemedyKind::accept : RemedyKind::update,
          lead + shell_word(command.tool) + " update" + words(command.options),
          std::string(need == Need::removal ? " --prune" : "") +
              (need == Need::refresh ? " --refresh" : "") + (accepts ? " --accept \"why\"" : "") +
              words(command.source)};
}

/// Gives a case the command for this machine and the one for any other, and adds them to its
/// advice.
void set_remedies(CaseResult& result, const std::string& lead, const UpdateCommand& here,
                  const std::optional<UpdateCommand>& from_results, Need need) {
  result.remedies = {remedy_of(lead + ": " + variant_of(result), here, need)};
  if (from_results) {
    result.remedies.push_back(
        remedy_of(lead + ", from a copy of the results: ", *from_results, need));
    result.remedies.back().is_from_results = true;
  }
  for (const Remedy& remedy : result.remedies)
    result.advice.push_back(advice_line(remedy, {selector_of(result)}));
}

/// No command lists a trace's tests. One settles them all, or accepts one finding.
void advise_on_trace(CaseResult& result, UpdateCommand here,
                     std::optional<UpdateCommand> from_results) {
  const Need need = need_of(result);
  // The run may be of a subset, which the same command with --prune would make the whole.
  const bool has_not_run = need == Need::removal && result.is_optional;
  if (need == Need::nothing || need == Need::better_machine || has_not_run) return;
  for (UpdateCommand* each : {&here, from_results ? &*from_results : nullptr}) {
    if (each != nullptr && result.culprit.empty() &&
        (each->source.empty() || each->source.front() == "--from"))
      each->options.insert(each->options.end(), {"--case", result.suite + ".*"});
  }
  set_remedies(result, lead_for(need == Need::gauges ? Need::first_baseline : need), here,
               from_results, need);
}

bool has_fallen_gauge(const CaseResult& result) {
  const Values taken = moves_of(result, all_of(result.evidence.processes)).taken;
  return std::any_of(taken.begin(), taken.end(),
                     [&](auto& each) { return result.reference->values.has(each.first); });
}

bool is_of_unoptimized_build(const CaseResult& result) {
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
    return each.reference && each.verdict != Verdict::missing &&
           belongs_to(full_name(each), full_name(gone));
  });
}

bool is_new_or_missing_kernel(const CaseResult& result) {
  return result.kernel_count &&
         (result.verdict == Verdict::new_case || result.verdict == Verdict::missing);
}

}  // namespace

void advise(CaseResult& result, const UpdateCommand& here,
            const std::optional<UpdateCommand>& from_results, bool has_reference) {
  if (result.is_traced) return advise_on_trace(result, here, from_results);
  Need need = need_of(result);
  if (result.verdict == Verdict::new_case && !needs_reason(need)) need = Need::first_baseline;
  if (need == Need::better_machine ||
      (result.verdict == Verdict::inconclusive && !needs_reason(need) && need != Need::raised)) {
    result.advice = {"Run it again, or on another machine. `paceline doctor` checks this one."};
    if (!has_reference) result.advice.emplace_back(kReferenceAdvice);
    return;
  }
  // A new kind of card and new gauges are the whole run's matter, and its closing lines say what to
  // do.
  if (need == Need::nothing || need == Need::evidence || need == Need::kind ||
      (need == Need::gauges && !has_fallen_gauge(result)))
    return;
  if (need != Need::removal && is_of_unoptimized_build(result)) {
    result.advice = {"An unoptimized build cannot be recorded. Use one for Release, without -G."};
    return;
  }
  if ((need == Need::slower_kind || need == Need::refresh) && !has_reference)
    result.advice = {kReferenceAdvice};
  const bool has_changed = need == Need::slower_kind && result.change.code == Sameness::changed;
  set_remedies(result, lead_for(has_changed ? Need::slower : need), here, from_results, need);
}

std::string selector_of(const CaseResult& result) {
  if (is_new_or_missing_kernel(result)) return {};  // Its command names its architecture.
  if (!result.is_traced) return words({"--case", full_name(result)});
  return result.culprit.empty() ? "" : words({"--finding", result.culprit});
}

std::string advice_line(const Remedy& remedy, const std::set<std::string>& selectors) {
  return remedy.before + join({selectors.begin(), selectors.end()}, "") + remedy.after;
}

void advise_on_ungated_kernels(std::vector<CaseResult>& cases, UpdateCommand here,
                               std::optional<UpdateCommand> from_results) {
  std::vector<CaseResult*> ungated;
  std::set<std::string> architectures;
  Need need = Need::first_baseline;
  bool has_new = false;
  for (CaseResult& each : cases) {
    if (each.remedies.empty() || !is_new_or_missing_kernel(each)) continue;
    ungated.push_back(&each);
    architectures.insert(full_name(each.suite, each.device));
    has_new = has_new || each.verdict == Verdict::new_case;
    if (each.verdict != Verdict::missing) continue;
    need = Need::removal;
    if (!each.is_by_edit) from_results.reset();  // They do not tell that an architecture is gone.
  }
  for (const std::string& name : architectures) {
    here.options.insert(here.options.end(), {"--case", name});
    if (from_results) from_results->options.insert(from_results->options.end(), {"--case", name});
  }
  const std::string lead = has_new && need == Need::removal
                               ? "To record the new kernels, and remove those that are gone"
                               : lead_for(need);
  for (CaseResult* each : ungated) {
    each->advice.clear();
    set_remedies(*each, lead, here, from_results, need);
  }
}

void suggest_renames(Results& results, const std::string& tool) {
  constexpr std::size_t kMostSuggestions = 100;
  std::size_t suggestions = 0;
  std::set<const CaseResult*> taken;
  for (CaseResult& gone : results.cases) {
    if (gone.verdict != Verdict::missing || !gone.name || gone.is_traced ||
        ++suggestions > kMostSuggestions)
      continue;
    const CaseResult* best = nullptr;
    for (const CaseResult& fresh : results.cases) {
      const bool related = (fresh.suite == gone.suite) != (fresh.name == gone.name);
      if (fresh.verdict != Verdict::new_case || !fresh.name || fresh.device != gone.device ||
          !related || !gone.kernels != !fresh.kernels || contradict(gone.sweep, fresh.sweep) ||
          taken.count(&fresh) > 0)
        continue;
      if (best == nullptr || likeness(*gone.name, *fresh.name) > likeness(*gone.name, *best->name))
        best = &fresh;
    }
    if (best == nullptr) continue;
    taken.insert(best);
    const auto name = [](const CaseResult& each) {
      return each.kernels ? each.suite : full_name(each);  // A kernel check is renamed whole.
    };
    const std::string line = "If it was renamed: " + rename_command(tool, gone) +
                             (has_living_label(results, gone) ? " --exact" : "") +
                             words({name(gone), name(*best)});
    gone.advice.insert(gone.advice.begin(), line);
    gone.remedies.push_back({RemedyKind::complete, line, {}});
  }
}

}  // namespace paceline
