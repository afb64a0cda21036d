#include "report/explain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "baseline/record.hpp"
#include "judge/limits.hpp"
#include "report/machine.hpp"
#include "report/what_changed.hpp"

namespace paceline {
namespace {

constexpr const char* kTooFewFiles = "some files are slow, and they are too few to tell";

std::string describe_breach(const Breach& breach, const Measurement& process) {
  if (breach.budget >= Budget::time) {
    const std::string limit = breach.budget == Budget::time ? "its budget"
                                                            : format_number(breach.stated.ratio) +
                                                                  " times " + breach.stated.other;
    std::string text =
        fmt::format("{} {} is over {} ({})", name_of(main_metric(process.samples_us)),
                    format_time(breach.seen.value_or(0)), limit, format_time(breach.allowed));
    if (breach.verdict != Verdict::inconclusive) return text;
    return text + ", but " + (breach.excuses.empty() ? kTooFewFiles : describe(breach.excuses));
  }
  std::string option = "max_launches(" + format_number(breach.allowed, 1) + ")";
  Count count = Count::launches;
  if (breach.budget != Budget::max_launches) {
    const bool of_memory = breach.budget == Budget::no_allocations;
    option = of_memory ? "no_allocations()" : "no_synchronization()";
    count = of_memory ? Count::allocations : Count::synchronizations;
  }
  if (breach.seen) {
    return fmt::format("{}: {} in each call, and the test says {}", name_of(count),
                       format_number(*breach.seen, 1), option);
  }
  return fmt::format("{} cannot be checked: nothing counted the {}{}", option, name_of(count),
                     process.timer_note.empty() ? "" : ", because " + process.timer_note);
}

void explain_comparisons(CaseResult& result, const Reference& reference) {
  const Processes witnesses = witnesses_of(result);
  const Comparison& worst = result.comparisons.front();
  if (worst.verdict == Verdict::inconclusive)
    result.reason = worst.excuses.empty() ? kTooFewFiles : describe(worst.excuses);
  result.details = explain_change(witnesses, reference, result.comparisons);

  const Metric main = main_metric(reference.medians_us);
  if (const std::size_t modes = modes_of(reference, figure_of(main)).size(); modes > 1)
    result.details.push_back(
        fmt::format("the baseline has {} modes; the slowest sets the limit", modes));
  for (const Comparison& each : result.comparisons) {
    if (each.verdict != Verdict::pass || each.excuses.empty()) continue;
    if (each.metric == main && !result.smallest_slowdown_percent) {
      result.too_noisy = true;
      result.details.push_back("no slowdown could have failed this run: " + describe(each.excuses));
    } else if (each.metric == Metric::wall && result.smallest_slowdown_percent &&
               !result.smallest_wall_slowdown_percent && main != Metric::wall) {
      result.details.push_back("wall time could not have failed: " + describe(each.excuses));
    }
  }
  if (reference.medians_us[Metric::wall].empty() &&
      !witnesses.front()->samples_us[Metric::wall].empty())
    result.details.emplace_back("wall time is not gated: the baseline has none");
}

std::string reason_for_absence(const Evidence& a, const Evidence& b, Verdict verdict) {
  if (verdict == Verdict::missing) return "only A measured it";
  if (verdict == Verdict::new_case) return "only B measured it";
  if (verdict == Verdict::skipped) return "neither build measured it";
  const bool in_a = a.absence && (!b.absence || a.absence->status >= b.absence->status);
  return in_a ? "in A: " + a.absence->reason : "in B: " + b.absence.value_or(Absence()).reason;
}

}  // namespace

void explain(CaseResult& result) {
  if (result.evidence.absence) {
    result.reason = result.evidence.absence->reason;
    return;
  }
  const Measurement& first = result.evidence.processes.front();
  Verdict explained = Verdict::new_case;
  if (!result.reference) {
    result.reason = "no baseline on " + first.device.name;
  } else if (result.mismatch) {
    explained = Verdict::incomparable;
    result.reason = "measured otherwise than the baseline: " + describe(*result.mismatch);
  } else {
    explained = result.comparisons.front().verdict;
    explain_comparisons(result, *result.reference);
  }
  if (result.reference) {
    const Software& was = result.reference->origin.software;
    if (explained != Verdict::pass || was.toolkit != first.software.toolkit ||
        was.driver != first.software.driver)
      result.details.push_back(describe_origin(first, *result.reference));
  }
  for (const Breach& breach : result.breaches) {
    const bool decides = breach.verdict < explained;
    (decides ? result.reason : result.details.emplace_back()) = describe_breach(breach, first);
    explained = std::min(explained, breach.verdict);
  }
  if (first.unsteady)
    result.details.emplace_back("the warm-up ended before times and clock had settled");
  if (!first.timer_note.empty() && !result.mismatch)
    result.details.push_back("timed by CUDA events: " + first.timer_note);
}

void explain_pairs(CaseResult& result, const Evidence& a) {
  if (result.mismatch) {
    result.reason = "A and B were not measured alike: " + describe(*result.mismatch);
    return;
  }
  const std::vector<Comparison> comparisons = std::exchange(result.comparisons, {});
  if (comparisons.empty()) {
    result.reason = reason_for_absence(a, result.evidence, result.verdict);
    return;
  }
  const std::vector<Effect>& excuses = comparisons.front().excuses;
  if (!result.ratio) {
    result.reason = "too few undisturbed pairs: " + describe(excuses);
    return;
  }
  const Ratio& ratio = *result.ratio;
  result.reason = fmt::format("{} {} -> {}", name_of(ratio.metric), format_time(ratio.a_us),
                              format_time(ratio.b_us));
  if (ratio.a_us > 0) {
    result.reason += fmt::format(" ({}, between {} and {})", format_change(1, ratio.estimate),
                                 format_change(1, ratio.low), format_change(1, ratio.high));
  }
  if (result.verdict == Verdict::inconclusive) {
    result.reason += excuses.empty() ? ", too noisy for the tolerance. Raise --tolerance"
                                     : ", but " + describe(excuses);
  }
  result.details = explain_change(all_of(result.evidence.processes),
                                  make_reference(all_of(a.processes), {}, {}), comparisons);
}

std::string describe(const Acceptance& acceptance) {
  std::string line = "accepted on " + acceptance.date;
  if (acceptance.from_us && acceptance.to_us)
    line += " (" + format_change(*acceptance.from_us, *acceptance.to_us) + ")";
  return line + ": " + acceptance.reason;
}

}  // namespace paceline
