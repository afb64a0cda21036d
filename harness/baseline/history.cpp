#include "baseline/history.hpp"

#include <algorithm>

#include "baseline/rise.hpp"
#include "judge/band.hpp"
#include "judge/gauges.hpp"

namespace paceline {
namespace {

/// The metric of a reference that has left the band of an older one, a slower one first.
std::optional<Difference> drift_of(const Reference& old, const Reference& now, const Setup& setup,
                                   const Number& tolerance_percent) {
  Measurement typical;
  typical.setup = setup;
  typical.counts = now.counts;
  const Limits past = limits(old);
  const Limits present = limits(now);
  for (const Metric metric : every<Metric>()) {
    if (!now.medians_us[metric].empty())
      typical.samples_us[metric] = {*present.levels[figure_of(metric)][Statistic::typical]};
  }
  std::optional<Difference> found;
  for (const Metric metric : every<Metric>()) {
    const std::vector<Mode> modes = modes_of(old, figure_of(metric));
    if (modes.empty() || typical.samples_us[metric].empty()) continue;
    const Band band = band_of(metric, typical, old, modes, past, tolerance_percent);
    const double time_us = typical.samples_us[metric].front();
    const Drift drift = time_us > band.limit_us ? Drift::slower : Drift::faster;
    if ((time_us > band.limit_us || time_us < band.lower_us) && (!found || drift < found->drift))
      found = {{}, drift, metric, modes.back().median_us, time_us, {}, false};
  }
  return found;
}

/// The worst drift on a kind of card that both know; on the nearest kinds, if they share none.
std::optional<Difference> drift_of(const Entry& old, const Entry& now,
                                   const Number& tolerance_percent) {
  if (is_measured_otherwise(old, now)) {
    return {{{},
             Drift::changed,
             Metric::gpu,
             main_time_us(old.references.front()),
             main_time_us(now.references.front()),
             {},
             false}};
  }
  const bool share_a_kind = std::any_of(
      now.references.begin(), now.references.end(),
      [&](const Reference& each) { return match_kind(old, each.canaries_us).familiar; });
  std::optional<Difference> worst;
  for (const Reference& reference : now.references) {
    const KindMatch kind = match_kind(old, reference.canaries_us);
    if (share_a_kind && !kind.familiar) continue;
    const auto found =
        drift_of(old.references[kind.reference], reference, now.setup, tolerance_percent);
    if (found && (!worst || found->drift < worst->drift)) worst = found;
  }
  return worst;
}

void add_reasons(std::vector<std::string>& reasons, const std::vector<Acceptance>& accepted) {
  for (const Acceptance& each : accepted) {
    if (reasons.empty() || reasons.back() != each.reason) reasons.push_back(each.reason);
  }
}

std::optional<Difference> compare(const Entry& old, const Entry& now,
                                  const Number& tolerance_percent) {
  std::optional<Difference> difference = drift_of(old, now, tolerance_percent);
  if (const auto rise = unexplained_rise(old, now, tolerance_percent.value_or(0) / 100)) {
    if (!difference || difference->drift == Drift::faster) {
      const Drift drift = rise->to_us ? Drift::slower : Drift::changed;
      difference = {{}, drift, rise->metric, rise->from_us, rise->to_us, {}, false};
    }
    difference->unexplained = true;
  }
  const std::vector<Acceptance> accepted = accepted_since(old, now);
  const bool is_unexplained = difference && difference->unexplained;
  if (is_unexplained || !accepted.empty()) {
    const auto rises = risen_gauges(limits(old), limits(now).gauges, is_unexplained ? 0 : 1);
    if (!rises.empty() && !difference) {
      difference = {
          {}, Drift::changed, Metric::gpu, accepted.front().from_us, accepted.back().to_us,
          {}, false};
    }
    if (difference) difference->gauges = rises;
  }
  if (difference) add_reasons(difference->reasons, accepted);
  return difference;
}

}  // namespace

bool has_removal(const Baseline& baseline, const Removal& removal) {
  return std::any_of(baseline.removed.begin(), baseline.removed.end(), [&](const Removal& each) {
    return each.name == removal.name && each.acceptance == removal.acceptance;
  });
}

bool removes_since(const Removal& removal, const std::string& name, const Baseline& old) {
  return removal.name == name && !has_removal(old, removal);
}

bool is_worse(const Entry& old, const Entry& now) {
  const std::optional<Difference> drift = drift_of(old, now, {});
  return (drift && drift->drift != Drift::faster) ||
         !risen_gauges(limits(old), limits(now).gauges, 1).empty();
}

std::vector<std::string> reasons_for_removal(const std::string& name, const Baseline& old,
                                             const Baseline& now) {
  std::vector<std::string> reasons;
  for (const Removal& removal : now.removed) {
    if (removes_since(removal, name, old)) reasons.push_back(removal.acceptance.reason);
  }
  return reasons;
}

std::vector<Difference> differences(const Baseline& old, const Baseline& now,
                                    const Number& tolerance_percent) {
  std::vector<Difference> found;
  for (const auto& [name, entry] : old.cases) {
    const auto present = now.cases.find(name);
    // A case may have been pruned and recorded anew. Then the reason covers its new times.
    std::vector<std::string> reasons = reasons_for_removal(name, old, now);
    if (present == now.cases.end() || !reasons.empty()) {
      Number to_us;
      if (present != now.cases.end()) {
        to_us = main_time_us(present->second.references.front());
        add_reasons(reasons, accepted_since(entry, present->second));
      }
      found.push_back({name, to_us ? Drift::changed : Drift::removed, Metric::gpu,
                       main_time_us(entry.references.front()), to_us, reasons, reasons.empty()});
    } else if (std::optional<Difference> difference =
                   compare(entry, present->second, tolerance_percent)) {
      found.emplace_back(std::move(*difference)).name = name;
    }
  }
  for (const auto& [name, entry] : now.cases) {
    if (old.cases.count(name) == 0) {
      found.push_back(
          {name, Drift::added, Metric::gpu, {}, main_time_us(entry.references.front()), {}, false});
    }
  }
  for (Difference& each : found)
    each.sweep = (now.cases.count(each.name) > 0 ? now : old).cases.at(each.name).setup.sweep;
  return found;
}

}  // namespace paceline
