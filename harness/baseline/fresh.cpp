#include "baseline/fresh.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "baseline/history.hpp"
#include "baseline/rename.hpp"
#include "baseline/rise.hpp"

namespace paceline {
namespace {

bool keeps_value(const Baseline& old, const Baseline& now, const std::string& name) {
  return old.cases.count(name) > 0 && now.cases.count(name) > 0 &&
         !contradict(old.cases.at(name).setup.sweep, now.cases.at(name).setup.sweep);
}

/// Sets aside the case that had a name before a value moved there, with the reason for its end.
void make_way(Baseline& old, Baseline& now, const std::string& name) {
  const std::string gone = name + kReplaced;
  for (Removal& removal : now.removed) {
    if (removes_since(removal, name, old)) removal.name = gone;
  }
  auto replaced = old.cases.extract(name);
  if (!replaced) return;
  const std::vector<Acceptance> accepted = accepted_since(replaced.mapped(), now.cases.at(name));
  const std::string given = insert_case(old, gone, std::move(replaced.mapped()));
  if (!accepted.empty()) now.removed.push_back({given, accepted.front()});
}

/// An old case, with the reasons for which it was pruned since.
struct Past {
  Entry entry;
  std::vector<Removal> removals;
};

Past take(Baseline& old, Baseline& now, const std::string& name) {
  const auto own =
      std::stable_partition(now.removed.begin(), now.removed.end(),
                            [&](const Removal& each) { return !removes_since(each, name, old); });
  Past past{std::move(old.cases.extract(name).mapped()), {own, now.removed.end()}};
  now.removed.erase(own, now.removed.end());
  return past;
}

void give(Baseline& old, Baseline& now, const std::string& name, Past past) {
  old.cases[name] = std::move(past.entry);
  for (Removal& removal : past.removals) now.removed.emplace_back(std::move(removal)).name = name;
}

/// The old cases that no present one is compared with.
class Unclaimed {
 public:
  Unclaimed(Snapshot& old, Snapshot& now, Values which) : old_(old), now_(now), which_(which) {
    for (const auto& [file, baseline] : old) {
      for (const auto& each : baseline.cases) {
        if (now.count(file) > 0 && keeps_value(baseline, now.at(file), each.first))
          claimed_[file].insert(each.first);
      }
    }
  }

  bool has_past(const Path& file, const std::string& name) {
    return claimed_[file].count(name) > 0;
  }

  /// Takes the case that `entry` would be compared with as `<suite>.<case>`. Either may hold dots.
  std::optional<Past> claim(const Path& folder, const std::string& name, const Entry& entry) {
    for (auto dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
      const Path file = folder / (name.substr(0, dot) + ".json");
      const std::string former =
          old_.count(file) > 0 ? find(file, name.substr(dot + 1), entry) : "";
      if (former.empty()) continue;
      Baseline deleted;
      return take(old_.at(file), now_.count(file) > 0 ? now_.at(file) : deleted, former);
    }
    return std::nullopt;
  }

 private:
  std::string find(const Path& file, const std::string& name, const Entry& entry) {
    const Baseline& old = old_.at(file);
    const Sweep& sweep = entry.setup.sweep;
    for (const std::string& same : {name, name + kReplaced}) {
      const bool is_vacant = now_.count(file) == 0 || now_.at(file).cases.count(same) == 0;
      if (is_vacant && old.cases.count(same) > 0 &&
          !contradict(old.cases.at(same).setup.sweep, sweep))
        return same;
    }
    if (text_of(sweep).empty()) return "";
    std::string former = former_place(old, name, sweep, claimed_[file]);
    if (former.empty() || which_ == Values::all) return former;
    return is_worse(old.cases.at(former), entry) ? former : "";
  }

  Snapshot& old_;
  Snapshot& now_;
  Values which_;
  std::map<Path, std::set<std::string>> claimed_;
};

}  // namespace

std::string insert_case(Baseline& baseline, std::string name, Entry entry) {
  while (baseline.cases.count(name) > 0) name += kReplaced;
  baseline.cases[name] = std::move(entry);
  return name;
}

void follow_fresh_cases(Snapshot& old, Snapshot& now, Values which) {
  Unclaimed unclaimed(old, now, which);
  std::map<std::pair<Path, std::string>, Past> found;
  const auto look = [&](auto names_of) {
    for (const auto& [file, baseline] : now) {
      for (const auto& [name, entry] : baseline.cases) {
        if (unclaimed.has_past(file, name)) continue;
        for (const std::string& each : names_of(full_name(file.stem(), name), entry)) {
          if (found.count({file, name}) > 0) break;
          if (auto past = unclaimed.claim(file.parent_path(), each, entry))
            found[{file, name}] = std::move(*past);
        }
      }
    }
  };
  look([](const std::string& name, const Entry&) { return std::vector{name}; });
  look([](const std::string&, const Entry& entry) { return entry.former_names; });
  for (auto& [place, past] : found) {
    const auto& [file, name] = place;
    if (old.count(file) == 0) old[file].device = now.at(file).device;
    make_way(old.at(file), now.at(file), name);
    give(old.at(file), now.at(file), name, std::move(past));
  }
}

}  // namespace paceline
