#include "report/pairs.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "baseline/record.hpp"
#include "judge/code.hpp"
#include "report/explain.hpp"
#include "report/machine.hpp"
#include "report/text.hpp"
#include "report/what_changed.hpp"

namespace paceline {
namespace {

std::string reason_for_absence(const Evidence& a, const Evidence& b, Verdict verdict) {
  if (verdict == Verdict::missing) return "only A measured it";
  if (verdict == Verdict::new_case) return "only B measured it";
  if (verdict == Verdict::skipped) return "neither build measured it";
  const bool in_a = a.absence && (!b.absence || a.absence->status >= b.absence->status);
  return in_a ? "in A: " + a.absence->reason : "in B: " + b.absence.value_or(Absence()).reason;
}

std::string describe_interval(const Ratio& ratio) {
  std::string times = fmt::format("{} {} -> {}", name_of(ratio.metric), format_time(ratio.a_us),
                                  format_time(ratio.b_us));
  if (ratio.a_us <= 0) return times;
  return fmt::format("{} ({}, between {} and {})", times, format_change(1, ratio.estimate),
                     format_change(1, ratio.low), format_change(1, ratio.high));
}

}  // namespace

std::optional<Lead> explain_pairs(CaseResult& result, const Evidence& a) {
  if (result.mismatch) {
    result.reason = "A and B were not measured alike: " + describe(*result.mismatch, "A");
    return std::nullopt;
  }
  if (result.comparisons.empty()) {
    result.reason = reason_for_absence(a, result.evidence, result.verdict);
    return std::nullopt;
  }
  const Comparison& worst = result.comparisons.front();
  if (result.ratio) {
    result.reason = describe_interval(*result.ratio);
    if (worst.verdict == Verdict::inconclusive) {
      result.reason += worst.excuses.empty() ? ", too noisy for the tolerance. Raise --tolerance"
                                             : ", but " + describe(worst.excuses);
    }
  } else {
    result.reason = "too few undisturbed pairs: " + describe(worst.excuses);
  }
  if (result.ratio || deciding_excess(result) != nullptr) {
    Reference reference = make_reference(all_of(a.processes), {}, {});
    reference.work = work_of(all_of(a.processes));
    explain_change(result, all_of(result.evidence.processes), reference);
  }
  std::optional<Lead> lead;
  if (const Excess* excess = deciding_excess(result)) {
    lead = lead_of(*excess);
  } else if (result.verdict == Verdict::pass) {
    lead = host_bound_lead(a, result.evidence);
  }
  result.comparisons.clear();
  return lead;
}

void take_pairs(CaseResult& result, CaseResult paired, const Evidence& reference) {
  const Verdict verdict = verdict_with_reference(result, paired);
  const bool decides = pairs_decide(result, paired);
  explain_pairs(paired, reference);
  if (!decides) {
    const bool lacks_it = paired.verdict == Verdict::new_case;
    const std::string line = lacks_it ? "the reference build lacks it"
                                      : "the reference build (A) settled nothing: " +
                                            paired.reason.substr(0, paired.reason.find('\n'));
    (result.kind ? result.details.emplace_back() : result.reason.append(", and ")) += line;
    return;
  }
  const Verdict by_baseline = result.kind ? verdict_by_baseline(result) : Verdict::new_case;
  const bool is_green = verdict >= Verdict::faster;
  if (result.kind) {
    paired.details.push_back(
        fmt::format("by the baseline it is {}: {}", name_of(by_baseline), headline(result)));
  }
  if (is_green && by_baseline == Verdict::regressed) {
    paired.notes.emplace_back(
        "it is beyond its baseline, and the reference build is as slow, within the tolerance");
  }
  paired.reason = "against the reference build: " + paired.reason;
  for (const Breach& breach : result.breaches) {
    const std::string line = describe_breach(breach, result.evidence.processes.front());
    paired.details.push_back(breach.verdict < paired.verdict ? std::exchange(paired.reason, line)
                                                             : line);
  }
  if (is_green || result.verdict > Verdict::inconclusive) {
    result.advice.clear();
    result.remedies.clear();
  }
  result.verdict = verdict;
  result.comparisons.clear();
  result.card.clear();
  result.smallest_slowdown_percent = result.smallest_wall_slowdown_percent = std::nullopt;
  result.unstable = result.too_noisy = false;
  result.ratio = paired.ratio;
  result.change = paired.change;
  result.excesses = std::move(paired.excesses);
  result.reason = std::move(paired.reason);
  result.details = std::move(paired.details);
  result.notes = std::move(paired.notes);
  result.cause = std::move(paired.cause);
}

}  // namespace paceline
