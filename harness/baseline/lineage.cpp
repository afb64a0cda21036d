#include "baseline/lineage.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "baseline/history.hpp"
#include "baseline/rename.hpp"

namespace paceline {
namespace {

/// A kernel check is only renamed whole.
void follow_renamed_checks(Snapshot& old, const Snapshot& now) {
  for (const auto& [file, baseline] : now) {
    if (!baseline.usage) continue;
    for (const std::string& name : baseline.usage->former_names) {
      const auto former = old.find(file.parent_path() / (name + ".json"));
      if (former == old.end() || (old.count(file) > 0 && old[file].usage)) continue;
      old[file].device = former->second.device;
      old[file].usage = std::exchange(former->second.usage, std::nullopt);
    }
  }
}

/// What identifies a case on a device. Its list of names only grows.
struct Lineage {
  std::filesystem::path folder;
  Number generation;
  std::vector<std::string> names;

  bool operator<(const Lineage& other) const {
    return std::tie(folder, generation, names) <
           std::tie(other.folder, other.generation, other.names);
  }
};

/// `record` is an entry or a removal.
template <class Record>
Lineage lineage_of(const std::filesystem::path& file, const std::string& name,
                   const Record& record) {
  Lineage lineage{file.parent_path(), record.generation, record.former_names};
  lineage.names.push_back(full_name(file.stem(), name));
  return lineage;
}

/// The cases of an old snapshot.
class Ancestors {
 public:
  explicit Ancestors(Snapshot& old) {
    for (auto& [file, baseline] : old) {
      for (const auto& [name, entry] : baseline.cases)
        homes_[lineage_of(file, name, entry)] = {&baseline, name};
    }
  }

  /// The lineage that a case had in the old snapshot, if it was there.
  std::optional<Lineage> find(Lineage lineage) const {
    for (; !lineage.names.empty(); lineage.names.pop_back()) {
      if (homes_.count(lineage) > 0) return lineage;
    }
    return std::nullopt;
  }

  const Entry& at(const Lineage& ancestor) const {
    const auto& [home, name] = homes_.at(ancestor);
    return home->cases.at(name);
  }

  /// Moves an ancestor to its heir's place, and returns its name there.
  std::string move(const Lineage& ancestor, Baseline& moved, const std::string& name) {
    const auto [home, old_name] = homes_.extract(ancestor).mapped();
    moved.device = home->device;
    return insert_case(moved, name, std::move(home->cases.extract(old_name).mapped()));
  }

 private:
  std::map<Lineage, std::pair<Baseline*, std::string>> homes_;
};

/// Generations are counted within a file, so a case that left for another suite may share its
/// ancestor with a namesake. One that has the ancestor's times comes first.
enum class Clue { times, names };

void follow_cases(Clue clue, const Snapshot& now, Ancestors& ancestors, Snapshot& moved) {
  for (const auto& [file, baseline] : now) {
    for (const auto& [name, entry] : baseline.cases) {
      if (moved.count(file) > 0 && moved[file].cases.count(name) > 0) continue;
      const Lineage own = lineage_of(file, name, entry);
      const std::optional<Lineage> ancestor = ancestors.find(own);
      if (!ancestor || ancestor->names == own.names) continue;
      if (clue == Clue::names || ancestors.at(*ancestor).references.front().medians_us.values ==
                                     entry.references.front().medians_us.values)
        ancestors.move(*ancestor, moved[file], name);
    }
  }
}

}  // namespace

std::map<std::string, double> next_generations(const std::string& suite, const Baseline& baseline) {
  std::map<std::string, double> next;
  const auto count = [&](const std::string& name, const auto& record) {
    const std::vector<std::string>& former = record.former_names;
    double& generation = next[former.empty() ? full_name(suite, name) : former.front()];
    generation = std::max(generation, record.generation.value_or(0) + 1);
  };
  for (const auto& [name, entry] : baseline.cases) count(name, entry);
  for (const Removal& removal : baseline.removed) count(removal.name, removal);
  return next;
}

void follow_renames(Snapshot& old, Snapshot& now, Values which) {
  follow_renamed_checks(old, now);
  Ancestors ancestors(old);
  Snapshot moved;
  for (const Clue clue : {Clue::times, Clue::names}) follow_cases(clue, now, ancestors, moved);
  std::map<std::filesystem::path, std::set<std::string>> renamed;
  for (const auto& [file, baseline] : moved) {
    for (const auto& each : baseline.cases) renamed[file].insert(each.first);
  }
  for (auto& [file, baseline] : now) {
    for (Removal& removal : baseline.removed) {
      if (old.count(file) > 0 && has_removal(old[file], removal)) continue;
      if (const auto ancestor = ancestors.find(lineage_of(file, removal.name, removal))) {
        removal.name = ancestors.move(*ancestor, moved[file], removal.name);
      } else if (renamed.count(file) > 0 && renamed.at(file).count(removal.name) > 0) {
        removal.name += kReplaced;  // It was of a case that came and went.
      }
    }
  }
  for (auto& [file, baseline] : moved) {
    for (auto& [name, entry] : old[file].cases) insert_case(baseline, name, std::move(entry));
    old[file].device = baseline.device;
    old[file].cases = std::move(baseline.cases);
  }
  follow_fresh_cases(old, now, which);
}

}  // namespace paceline
