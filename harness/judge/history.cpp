#include "judge/history.hpp"

#include <algorithm>
#include <tuple>

#include "judge/reference.hpp"
#include "judge/update.hpp"

namespace paceline {
namespace {

bool same(const Acceptance& a, const Acceptance& b) {
  return std::tie(a.reason, a.date, a.commit, a.to_us) ==
         std::tie(b.reason, b.date, b.commit, b.to_us);
}

/// The worst verdict on the present references, each taken for a run against the old entry.
std::optional<CaseResult> judge_references(const Entry& old, const Entry& now,
                                           const Number& tolerance_percent) {
  std::optional<CaseResult> worst;
  const auto rank = [](const CaseResult& result) {
    return std::pair(result.verdict == Verdict::inconclusive, result.verdict);
  };
  for (const Reference& reference : now.references) {
    std::vector<Measurement> processes = processes_of(reference, now.setup);
    // These are recorded times, and a slow host of the day excuses nothing.
    for (Measurement& process : processes) process.canaries_us[Canary::launch].reset();
    CaseResult result = judge(processes, &old, {tolerance_percent, Sequence::given, false}).result;
    if (!worst || rank(result) < rank(*worst)) worst = std::move(result);
  }
  return worst;
}

/// Whether the last reason was given for the time that the entry holds, and not for a lesser one.
bool covers(const std::vector<Acceptance>& accepted, const Entry& now) {
  if (accepted.empty()) return false;
  const Number& allowed_us = accepted.back().to_us;
  return !allowed_us ||
         std::any_of(now.references.begin(), now.references.end(), [&](const Reference& reference) {
           return main_time_us(reference) <= *allowed_us * 1.001;
         });
}

std::optional<Difference> compare(const Entry& old, const Entry& now,
                                  const Number& tolerance_percent) {
  const std::optional<CaseResult> result = judge_references(old, now, tolerance_percent);
  if (!result || result->verdict == Verdict::pass || result->verdict == Verdict::inconclusive)
    return std::nullopt;
  Difference difference;
  const std::vector<Acceptance> accepted = accepted_since(old, now);
  for (const Acceptance& acceptance : accepted) difference.reasons.push_back(acceptance.reason);
  if (result->verdict == Verdict::incomparable) {
    difference.from_us = main_time_us(old.references.front());
    difference.to_us = result->time_us;
  } else {
    const Comparison& comparison = result->comparisons.front();
    difference.drift = result->verdict == Verdict::faster ? Drift::faster : Drift::slower;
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
