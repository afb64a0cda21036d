#include "baseline/rename.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "baseline/names.hpp"
#include "baseline/store.hpp"

namespace paceline {
namespace {

/// A suite, and a case or test of it.
struct Address {
  std::string suite;
  std::optional<std::string> name;  ///< Empty for the whole suite.
};

/// A suite's name may hold dots, so the suites that exist decide where it ends.
Address split_address(const std::string& text, const std::set<std::string>& suites) {
  std::string suite = text.substr(0, text.find('.'));
  for (const std::string& known : suites) {  // A longer one comes later.
    if (text == known || starts_with(text, known + ".")) suite = known;
  }
  if (text.size() <= suite.size() + 1) return {suite, {}};
  return {suite, text.substr(suite.size() + 1)};
}

class Renamer {
 public:
  Renamer(const std::set<Path>& folders, const Renaming& renaming) : exact_(renaming.exact) {
    std::set<std::string> suites;
    std::set<Path> devices;
    for (const Path& folder : folders) {
      for (const Path& file : list_baselines(folder)) {
        suites.insert(file.stem());
        devices.insert(folder / file.parent_path());
      }
    }
    if (suites.count(renaming.to) > 0) suites.insert(renaming.from);  // A suite, renamed before.
    from_ = renaming.suite ? Address{*renaming.suite, renaming.from}
                           : split_address(renaming.from, suites);
    to_ =
        renaming.suite ? Address{*renaming.suite, renaming.to} : split_address(renaming.to, suites);
    if (!from_.name) to_ = {renaming.to, {}};
    if (from_.name && !to_.name)
      throw Error(renaming.to + " names no case. Give it as <suite>.<case>, or pass --suite.");
    if (from_.suite == to_.suite && from_.name == to_.name)
      throw Error(renaming.to + " is its name already. Give the old name first, then the new.");

    for (const Path& device : devices) {
      const Move move{device / (checked_suite(from_.suite) + ".json"),
                      device / (checked_suite(to_.suite) + ".json")};
      if (!os::exists(move.source) && !os::exists(move.target)) continue;
      moves_.push_back(move);
      for (const Path& file : {move.source, move.target})
        files_[os::resolved(file)].is_linked |= std::filesystem::is_symlink(file);
    }
  }

  std::vector<Renamed> run() {
    // Each file once and in one order, whatever links lead to it, so that no two runs wait forever.
    for (auto& [path, file] : files_) {
      file.draft.emplace(path);
      file.baseline = file.loaded = load_baseline(path);
    }
    for (const Move& move : moves_) plan(move);
    // The copies are written before the originals are taken out, so no interruption loses a case.
    for (const Move& move : moves_) write(move.target);
    for (const Move& move : moves_) write(move.source);
    return renamed_;
  }

 private:
  struct Move {
    Path source;
    Path target;
  };

  struct File {
    std::optional<os::Draft> draft;
    Baseline loaded;  ///< Through links, several devices may move the same cases out of it.
    Baseline baseline;
    bool has_changed = false;
    bool is_linked = false;
  };

  /// The new name of a case, if the renaming is about it.
  std::optional<std::string> new_name(const std::string& name) const {
    if (!from_.name) return name;
    if (exact_ ? name != *from_.name : !belongs_to(name, *from_.name)) return std::nullopt;
    return *to_.name + name.substr(from_.name->size());
  }

  /// The old name of a case that this renaming has made.
  std::optional<std::string> old_name(const std::string& name, const Case& entry) const {
    const std::string start = from_.suite + ".";
    if (entry.former_names.empty() || !starts_with(entry.former_names.back(), start))
      return std::nullopt;
    const std::string former = entry.former_names.back().substr(start.size());
    return new_name(former) == name ? std::optional(former) : std::nullopt;
  }

  void plan(const Move& move) {
    File& source = files_[os::resolved(move.source)];
    File& target = files_[os::resolved(move.target)];
    const std::string device = move.source.parent_path().filename();
    std::map<std::string, std::string> earlier;  // By new name.
    for (const auto& [name, entry] : target.loaded.cases) {
      if (const auto former = old_name(name, entry)) earlier[name] = *former;
    }
    // Where a case becomes a label of its own test, the other labels are where they belong.
    const bool is_into_itself =
        &source == &target && from_.name && belongs_to(*to_.name, *from_.name);
    const bool is_alone = is_into_itself && (source.loaded.cases.count(*from_.name) > 0 ||
                                             earlier.count(*to_.name) > 0);
    std::map<std::string, Case> moved;
    for (const auto& [name, old] : source.loaded.cases) {
      const std::optional<std::string> renamed = new_name(name);
      if (!renamed || (is_alone && name != from_.name) ||
          (&source == &target && earlier.count(name) > 0))
        continue;
      Case& entry = moved[*renamed] = old;
      entry.former_names.push_back(full_name(from_.suite, name));
      source.baseline.cases.erase(name);
      renamed_.push_back({device, entry.former_names.back(), full_name(to_.suite, *renamed)});
      source.has_changed = target.has_changed = true;
    }
    for (auto& [name, entry] : moved) {
      const auto [taken, is_free] = target.baseline.cases.try_emplace(name, entry);
      if (!is_free && !(taken->second == entry)) refuse(move, name);
    }
    for (const auto& [name, former] : earlier) {
      if (moved.count(name) == 0)
        renamed_.push_back(
            {device, full_name(from_.suite, former), full_name(to_.suite, name), true});
    }
    // What was pruned goes along, so that it is still held to its past if it comes back.
    for (const auto& [name, old] : source.loaded.removed) {
      const std::optional<std::string> renamed = is_into_itself ? std::nullopt : new_name(name);
      if (!renamed || moved.empty()) continue;
      source.baseline.removed.erase(name);
      if (&source == &target || find_by_id(target.baseline, old.id) == nullptr)
        target.baseline.removed.emplace(*renamed, old)
            ->second.former_names.push_back(full_name(from_.suite, name));
    }
    if (target.baseline.device.empty()) target.baseline.device = source.baseline.device;
  }

  [[noreturn]] static void refuse(const Move& move, const std::string& name) {
    throw Error(move.target.string() + ": " + name +
                " has a baseline already, and nothing was renamed. Choose another name, or "
                "remove one with `update --prune`.");
  }

  void write(const Path& path) {
    File& file = files_[os::resolved(path)];
    if (!std::exchange(file.has_changed, false)) return;
    const Baseline& baseline = file.baseline;
    // Behind a link the file stays, so that no link is left to lead nowhere.
    if (baseline.cases.empty() && baseline.removed.empty() && baseline.extra.empty() &&
        !file.is_linked) {
      os::remove(path);
    } else {
      file.draft->commit(storable_text(path, baseline));
    }
  }

  bool exact_;
  Address from_;
  Address to_;
  std::vector<Move> moves_;
  std::map<Path, File> files_;
  std::vector<Renamed> renamed_;
};

}  // namespace

std::vector<Renamed> rename_cases(const std::set<Path>& folders, const Renaming& renaming) {
  return Renamer(folders, renaming).run();
}

}  // namespace paceline
