#include "judge/history.hpp"

#include <algorithm>
#include <tuple>

#include "base/statistics.hpp"
#include "judge/machine.hpp"
#include "judge/reference.hpp"
#include "judge/update.hpp"

namespace paceline {
namespace {

bool same(const Acceptance& a, const Acceptance& b) {
  return std::tie(a.reason, a.date, a.commit, a.to_us) ==
         std::tie(b.reason, b.date, b.commit, b.to_us);
}

/// A present reference, taken for a run against the old entry.
CaseResult judge_reference(const Entry& old, const Entry& now, const Reference& reference,
                           const Number& tolerance_percent) {
  std::vector<Measurement> processes = processes_of(reference, now.setup);
  // These are recorded times, and a slow host of the day excuses nothing.
  for (Measurement& process : processes) process.canaries_us[Canary::launch].reset();
  const Policy policy{tolerance_percent, Sequence::given, false};
  const Judgement judgement = judge(processes, &old, policy);
  CaseResult result = judgement.result;
  if (!judgement.kinship) return result;

  const Kinship& kinship = *judgement.kinship;
  if (result.verdict == Verdict::inconclusive) {
    // `update` adds a kind of card beside those that it knows, and never in place of them.
    const bool is_added_kind = now.references.size() > 1 && judgement.card_excuses_all &&
                               kinship.slower_by <= kSlowestKind;
    result.verdict = is_added_kind ? Verdict::pass : Verdict::regressed;
  } else if (result.unstable && kinship.familiar) {
    // One slow process is enough to raise the limit.
    for (const Measurement& process : processes) {
      CaseResult alone = judge({process}, &old, policy).result;
      if (alone.verdict == Verdict::regressed) return alone;
    }
  }
  return result;
}

/// The worst verdict on the present references.
CaseResult judge_references(const Entry& old, const Entry& now, const Number& tolerance_percent) {
  std::vector<CaseResult> results;
  for (const Reference& reference : now.references)
    results.push_back(judge_reference(old, now, reference, tolerance_percent));
  return *std::min_element(
      results.begin(), results.end(),
      [](const CaseResult& a, const CaseResult& b) { return a.verdict < b.verdict; });
}

/// Whether the last reason was given for the times that the entry holds, and not for lesser ones.
bool covers(const std::vector<Acceptance>& accepted, const Entry& now) {
  if (accepted.empty()) return false;
  const Acceptance& last = accepted.back();
  const auto within = [](double time_us, const Number& allowed_us, double share) {
    return !allowed_us || time_us <= *allowed_us * (1 + share);
  };
  const auto is_as_accepted = [&](const Reference& reference) {
    return within(main_time_us(reference), last.to_us, 0.001) &&
           within(median(reference.medians_us[Metric::wall]), last.to_wall_us, 0.001) &&
           within(median(reference.medians_us[Metric::transfer]), last.to_transfer_us, 0.001);
  };
  const auto is_a_kind = [&](const Reference& reference) {
    return within(main_time_us(reference), last.to_us, kSlowestKind);
  };
  return std::any_of(now.references.begin(), now.references.end(), is_as_accepted) &&
         std::all_of(now.references.begin(), now.references.end(), is_a_kind);
}

std::optional<Difference> compare(const Entry& old, const Entry& now,
                                  const Number& tolerance_percent) {
  const CaseResult result = judge_references(old, now, tolerance_percent);
  if (result.verdict == Verdict::pass) return std::nullopt;
  Difference difference;
  const std::vector<Acceptance> accepted = accepted_since(old, now);
  for (const Acceptance& acceptance : accepted) difference.reasons.push_back(acceptance.reason);
  if (result.verdict == Verdict::incomparable) {
    difference.from_us = main_time_us(old.references.front());
    difference.to_us = result.time_us;
  } else {
    const Comparison& comparison = result.comparisons.front();
    difference.drift = result.verdict == Verdict::faster ? Drift::faster : Drift::slower;
    difference.metric = comparison.metric;
    difference.from_us = comparison.baseline_us;
    difference.to_us = comparison.now_us;
  }
  difference.unexplained = difference.drift != Drift::faster && !covers(accepted, now);
  return difference;
}

Difference removal_of(const std::string& name, const Baseline& old, const Baseline& now) {
  Difference difference{
      name, Drift::removed, Metric::gpu, main_time_us(old.cases.at(name).references.front()), {},
      {},   false};
  for (const Removal& removal : now.removed) {
    const auto is_known = [&](const Removal& known) {
      return known.name == name && same(known.acceptance, removal.acceptance);
    };
    if (removal.name == name && std::none_of(old.removed.begin(), old.removed.end(), is_known)) {
      difference.reasons.push_back(removal.acceptance.reason);
    }
  }
  difference.unexplained = difference.reasons.empty();
  return difference;
}

}  // namespace

void follow_renames(Snapshot& old, const Snapshot& now) {
  // An entry's list of names only grows, so the list that it had back then identifies it.
  using Lineage = std::pair<std::filesystem::path, std::vector<std::string>>;
  std::map<Lineage, std::pair<Baseline*, std::string>> ancestors;
  for (auto& [file, baseline] : old) {
    for (const auto& [name, entry] : baseline.cases) {
      Lineage lineage{file.parent_path(), entry.former_names};
      lineage.second.push_back(full_name(file.stem(), name));
      ancestors[lineage] = {&baseline, name};
    }
  }
  Snapshot moved;
  for (const auto& [file, baseline] : now) {
    for (const auto& [name, entry] : baseline.cases) {
      Lineage lineage{file.parent_path(), entry.former_names};
      lineage.second.push_back(full_name(file.stem(), name));
      if (ancestors.count(lineage) > 0) continue;
      for (lineage.second.pop_back(); !lineage.second.empty(); lineage.second.pop_back()) {
        const auto ancestor = ancestors.extract(lineage);
        if (!ancestor) continue;
        const auto& [home, old_name] = ancestor.mapped();
        moved[file].device = home->device;
        moved[file].cases[name] = std::move(home->cases.extract(old_name).mapped());
        break;
      }
    }
  }
  for (auto& [file, baseline] : moved) {
    old[file].device = baseline.device;
    for (auto& [name, entry] : baseline.cases) old[file].cases[name] = std::move(entry);
  }
}

std::vector<Acceptance> accepted_since(const Entry& old, const Entry& now) {
  std::vector<Acceptance> since;
  std::copy_if(now.accepted.begin(), now.accepted.end(), std::back_inserter(since),
               [&](const Acceptance& each) {
                 return std::none_of(old.accepted.begin(), old.accepted.end(),
                                     [&](const Acceptance& known) { return same(known, each); });
               });
  return since;
}

std::vector<Difference> differences(const Baseline& old, const Baseline& now,
                                    const Number& tolerance_percent) {
  std::vector<Difference> found;
  for (const auto& [name, entry] : old.cases) {
    const auto present = now.cases.find(name);
    if (present == now.cases.end()) {
      found.push_back(removal_of(name, old, now));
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
  return found;
}

}  // namespace paceline
