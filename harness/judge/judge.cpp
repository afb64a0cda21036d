#include "judge/judge.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/budget.hpp"
#include "judge/machine.hpp"

namespace paceline {
namespace {

/// Fills in the verdict if a process has no times.
bool judge_unmeasured(const std::vector<Measurement>& processes, const Entry* entry,
                      CaseResult& result) {
  const Measurement& worst = *std::max_element(
      processes.begin(), processes.end(),
      [](const Measurement& a, const Measurement& b) { return a.status < b.status; });
  if (worst.status == Status::measured) return false;
  result.reason = worst.reason;
  if (worst.status == Status::skipped) {
    result.verdict = entry == nullptr ? Verdict::skipped : Verdict::missing;
  } else {
    result.verdict = worst.status == Status::error ? Verdict::error : Verdict::unavailable;
  }
  return true;
}

Processes undisturbed_or_all(const std::vector<Measurement>& processes) {
  Processes all;
  Processes undisturbed;
  for (const Measurement& process : processes) {
    all.push_back(&process);
    if (disturbance(process, {}).empty()) undisturbed.push_back(&process);
  }
  return undisturbed.empty() ? all : undisturbed;
}

std::string why_incomparable(const std::vector<Measurement>& processes, const Setup& setup,
                             const Reference& reference) {
  const Times& known = reference.medians_us;
  for (const Measurement& process : processes) {
    const std::string difference = setup_difference(setup, process);
    if (!difference.empty()) return "measured otherwise than the baseline: " + difference;
    for (const Metric metric : {main_metric(known), Metric::wall}) {
      if (!known[metric].empty() && process.samples_us[metric].empty()) {
        return "the baseline has " + std::string(name_of(metric)) + " times, and this run has none";
      }
    }
    if (is_host_time(known, Metric::wall) && !is_host_time(process.samples_us, Metric::wall)) {
      return "the baseline has wall times alone, and this run has the GPU's too";
    }
  }
  return {};
}

void state_sensitivity(const Finding& main, CaseResult& result) {
  constexpr double kUselessShare = 0.10;
  if (main.modes > 1)
    result.details.push_back("the baseline has " + std::to_string(main.modes) +
                             " modes; the slowest sets the limit");
  if (main.smallest_slowdown) {
    result.smallest_slowdown_percent = round_to_digits(100 * *main.smallest_slowdown, 3);
    result.too_noisy = *main.smallest_slowdown > std::max(kUselessShare, 2 * main.tolerance_share);
  } else if (main.decision.verdict == Verdict::pass && !main.excuse.empty()) {
    result.too_noisy = true;
    result.details.push_back("no slowdown could have failed this run: " + main.excuse);
  }
}

void compare(const std::vector<Measurement>& processes, const Processes& usable,
             const Reference& reference, const Kinship& kinship, const Policy& policy,
             Judgement& judgement) {
  std::vector<Finding> findings;
  for (const Metric metric : every<Metric>()) {
    if (auto finding = judge_metric(metric, processes, reference, kinship, policy))
      findings.push_back(std::move(*finding));
  }
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return a.decision.verdict < b.decision.verdict;
  });

  CaseResult& result = judgement.result;
  const Finding& decisive = findings.front();
  result.verdict = decisive.decision.verdict;
  const bool proven = result.verdict == Verdict::regressed && decisive.decision.settled;
  for (const Finding& finding : findings) {
    result.comparisons.push_back(finding.comparison);
    result.unstable = result.unstable || finding.decision.unstable;
    judgement.settled = judgement.settled && (proven || finding.decision.settled);
    if (finding.decision.verdict == Verdict::inconclusive) {
      judgement.card_excuses_all = judgement.card_excuses_all && finding.card_excuses_all;
    }
  }
  if (result.verdict == Verdict::inconclusive) result.reason = decisive.excuse;
  // Another kind of card could be why, and a few canaries cannot rule that out.
  const Comparison& worst = decisive.comparison;
  if (proven && kinship.doubtful && worst.metric == Metric::gpu &&
      worst.now_us < worst.limit_us * (1 + kUsualKindReach) && processes.size() < kProcesses) {
    judgement.settled = false;
  }

  judgement.counts_changed = !changed_counts(usable, reference).empty();
  result.details =
      explain_change(result.verdict == Verdict::regressed ? decisive.slow_processes : usable,
                     reference, result.comparisons);
  for (const Finding& finding : findings) {
    if (finding.comparison.metric == main_metric(reference.medians_us))
      state_sensitivity(finding, result);
  }
  if (reference.medians_us[Metric::wall].empty() &&
      !usable.front()->samples_us[Metric::wall].empty()) {
    judgement.counts_changed = true;
    result.details.emplace_back("wall time is not gated: the baseline has none");
  }
  if (!kinship.familiar && !contains(result.reason, kinship.difference)) {
    result.details.push_back(
        "the baseline has not met this kind of machine (canaries: " + kinship.difference + ")");
  }
}

void apply_budgets(const std::vector<Measurement>& processes, Sequence sequence,
                   Judgement& judgement) {
  CaseResult& result = judgement.result;
  bool proven = result.verdict == Verdict::regressed && judgement.settled;
  for (const BudgetFinding& finding : judge_budgets(processes, sequence)) {
    const Decision& decision = finding.decision;
    proven = proven || (decision.verdict == Verdict::regressed && decision.settled);
    judgement.settled = proven || (judgement.settled && decision.settled);
    result.unstable = result.unstable || decision.unstable;
    if (decision.verdict == Verdict::pass) continue;
    if (decision.verdict < result.verdict) {
      result.verdict = decision.verdict;
      result.reason = finding.reason;
    } else {
      result.details.push_back(finding.reason);
    }
  }
}

}  // namespace

Judgement judge(const std::vector<Measurement>& processes, const Entry* entry,
                const Policy& policy) {
  const Measurement& first = processes.front();
  Judgement judgement;
  CaseResult& result = judgement.result;
  result.name = first.name;
  result.device = first.device.name;
  if (judge_unmeasured(processes, entry, result)) return judgement;

  const Processes usable = undisturbed_or_all(processes);
  std::vector<double> times(usable.size());
  std::transform(usable.begin(), usable.end(), times.begin(),
                 [](auto* process) { return main_time_us(*process); });
  result.time_us = median(times);

  if (entry == nullptr) {
    result.verdict = Verdict::new_case;
    result.reason = "no baseline on " + first.device.name;
  } else {
    const Kinship kinship = find_kin(*entry, canaries_of(usable));
    const Reference& reference = entry->references[kinship.reference];
    result.reason = why_incomparable(processes, entry->setup, reference);
    if (result.reason.empty()) {
      judgement.kinship = kinship;
      compare(processes, usable, reference, kinship, policy, judgement);
    } else {
      result.verdict = Verdict::incomparable;
    }
    const Software& was = reference.origin.software;
    if (result.verdict != Verdict::pass || was.toolkit != first.software.toolkit ||
        was.driver != first.software.driver) {
      result.details.push_back(describe_origin(first, reference));
    }
  }
  if (policy.budgets) apply_budgets(processes, policy.sequence, judgement);
  if (first.unsteady)
    result.details.emplace_back("the warm-up ended before times and clock had settled");
  if (!first.timer_note.empty() && result.verdict != Verdict::incomparable) {
    result.details.push_back("timed by CUDA events: " + first.timer_note);
  }
  return judgement;
}

bool wants_update(const Judgement& judgement) {
  const CaseResult& result = judgement.result;
  if (!result.time_us) return false;
  if (!judgement.kinship) return true;
  return result.comparisons.front().verdict != Verdict::pass || judgement.counts_changed ||
         !judgement.kinship->familiar;
}

}  // namespace paceline
