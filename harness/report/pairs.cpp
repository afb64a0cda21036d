#include "report/pairs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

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

std::string describe_interval(const Finding& time) {
  std::string times = describe_move(time.gauge, time.baseline, time.now);
  if (time.baseline <= 0) return times;
  const RatioInterval& ratio = time.ratio.value();
  return fmt::format("{} ({}, between {} and {})", times, format_change(1, ratio.estimate),
                     format_change(1, ratio.low), format_change(1, ratio.high));
}

}  // namespace

std::optional<Lead> explain_pairs(CaseResult& result, const Evidence& a) {
  if (result.mismatch) {
    result.reason = "A and B were not measured alike: " + describe(*result.mismatch, "A");
    return std::nullopt;
  }
  if (result.evidence.processes.empty() || a.processes.empty() || result.evidence.absence ||
      a.absence) {
    result.reason = reason_for_absence(a, result.evidence, result.verdict);
    return std::nullopt;
  }
  const Finding* worst = result.worst(&Finding::is_median);
  if (worst == nullptr) {
    result.reason = "its gauges are level";
  } else if (worst->ratio) {
    result.reason = describe_interval(*worst);
    if (worst->verdict == Verdict::inconclusive) {
      result.reason += worst->excuses.empty() ? ", too noisy for the tolerance. Raise --tolerance"
                                              : ", but " + describe(worst->excuses);
    }
  } else {
    result.reason = "too few undisturbed pairs: " + describe(worst->excuses);
  }
  if (worst == nullptr || worst->ratio || deciding_excess(result) != nullptr) {
    Reference reference = make_reference(all_of(a.processes), {}, {});
    reference.work = work_of(all_of(a.processes));
    explain_change(result, all_of(result.evidence.processes), reference);
  }
  std::optional<Lead> lead;
  if (const Finding* excess = deciding_excess(result)) {
    lead = lead_of(*excess);
  } else if (result.verdict == Verdict::pass) {
    lead = host_bound_lead(a, result.evidence);
  }
  return lead;
}

void leave_unpaired(CaseResult& result, const std::string& why) {
  if (!result.kind) {
    result.reason += ", and " + why;
    return;
  }
  for (std::vector<std::string>* lines : {&result.details, &result.notes}) {
    for (std::string& line : *lines) {
      if (ends_with(line, kAskForReference)) line.resize(line.size() - kAskForReference.size());
    }
    lines->push_back(why);
  }
}

void take_pairs(CaseResult& result, CaseResult paired, const Evidence& reference) {
  const bool decides = pairs_decide(result, paired, reference);
  explain_pairs(paired, reference);
  if (!decides) {
    std::string why = "the reference build (A) settled nothing: " +
                      paired.reason.substr(0, paired.reason.find('\n'));
    if (paired.verdict == Verdict::new_case) why = "the reference build lacks it";
    if (is_gated(paired.verdict)) why = "the reference build does not measure that";
    return leave_unpaired(result, why);
  }
  std::vector<Finding> budgets;
  std::copy_if(result.findings.begin(), result.findings.end(), std::back_inserter(budgets),
               [](const Finding& each) { return each.against == Against::budget; });
  if (result.kind && budgets.empty()) {
    paired.details.push_back(
        fmt::format("by the baseline it is {}: {}", name_of(result.verdict), headline(result)));
  }
  const Verdict verdict =
      budgets.empty() ? paired.verdict : std::min(paired.verdict, budgets.front().verdict);
  const auto is_beyond = [](const Finding& each) {
    return each.is_excess() || (each.is_median() && each.now > each.limit);
  };
  if (verdict >= Verdict::faster && result.worst(is_beyond) != nullptr) {
    paired.notes.emplace_back(
        "it is beyond its baseline, and the reference build is as slow, within the tolerance");
  }
  paired.reason = "against the reference build: " + paired.reason;
  for (const Finding& budget : budgets) {
    const std::string line = describe_budget(budget, result.evidence.processes.front());
    paired.details.push_back(budget.verdict < paired.verdict ? std::exchange(paired.reason, line)
                                                             : line);
    paired.add(budget);
  }
  result.is_paired = true;
  result.verdict = verdict;
  result.is_by_edit = false;
  result.card.clear();
  result.smallest_slowdown_percent = result.smallest_wall_slowdown_percent = std::nullopt;
  result.unstable = result.too_noisy = false;
  result.change = paired.change;
  result.findings = std::move(paired.findings);
  result.reason = std::move(paired.reason);
  result.details = std::move(paired.details);
  result.notes = std::move(paired.notes);
  result.cause = std::move(paired.cause);
}

}  // namespace paceline
