#include <fmt/core.h>

#include <list>

#include "base/error.hpp"
#include "base/text.hpp"
#include "baseline/names.hpp"
#include "baseline/store.hpp"
#include "report/escape.hpp"
#include "run/build_tree.hpp"
#include "run/publish.hpp"

namespace paceline {
namespace {

/// A suite, and a case or test of it; the whole suite if the name is empty.
struct Address {
  std::string suite;
  std::string name;
};

/// A suite's name may hold dots, so the suites that exist decide where it ends.
Address split_address(const std::string& text, const Snapshot& snapshot) {
  std::string suite;
  for (const auto& each : snapshot) {
    const std::string known = each.first.stem();
    if ((text == known || starts_with(text, known + ".")) && known.size() > suite.size())
      suite = known;
  }
  if (suite.empty()) suite = text.substr(0, text.find('.'));
  return {suite, text.substr(std::min(text.size(), suite.size() + 1))};
}

/// The cases that an address stands for: that very case if there is one, else all that it owns.
std::vector<std::string> cases_at(const Address& from, const Baseline& baseline) {
  if (baseline.cases.count(from.name) > 0) return {from.name};
  std::vector<std::string> found;
  for (const auto& each : baseline.cases) {
    if (from.name.empty() || belongs_to(each.first, from.name)) found.push_back(each.first);
  }
  return found;
}

class Renamer {
 public:
  /// Moves the cases in memory. Throws before anything is written if a name is taken.
  void plan(const Path& folder, const std::string& suite, const std::string& old_name,
            const std::string& new_name) {
    if (!os::exists(folder)) return;
    locks_.emplace_back(folder);
    Snapshot snapshot = load_snapshot(folder);
    const Address from =
        suite.empty() ? split_address(old_name, snapshot) : Address{suite, old_name};
    Address to = suite.empty() ? split_address(new_name, snapshot) : Address{suite, new_name};
    if (from.name.empty()) to = {new_name, {}};
    std::vector<Path> sources;
    for (const auto& each : snapshot) {
      if (each.first.stem() == from.suite) sources.push_back(each.first);
    }
    for (const Path& source : sources) {
      const std::vector<std::string> cases = cases_at(from, snapshot[source]);
      if (cases.empty()) continue;
      if (to.name.empty() != from.name.empty())
        throw Error(new_name + " names no case. Give it as <suite>.<case>, or pass --suite.");
      const Path target = source.parent_path() / (checked_suite(to.suite) + ".json");
      for (const std::string& name : cases)
        move(snapshot[source], {from.suite, name}, snapshot[target],
             {to.suite, to.name + name.substr(from.name.size())}, folder / target);
      // The copy is written before the original is taken out, so no interruption loses a case.
      writes_.emplace_back(folder / target, snapshot[target]);
      if (source != target) writes_.emplace_back(folder / source, snapshot[source]);
    }
  }

  bool write() const {
    for (const auto& [file, baseline] : writes_) {
      if (baseline.cases.empty() && baseline.removed.empty() && baseline.extra.empty()) {
        os::remove(file);
      } else {
        save_baseline(file, baseline);
      }
    }
    print(report_);
    return !writes_.empty();
  }

 private:
  void move(Baseline& source, const Address& from, Baseline& target, const Address& to,
            const Path& file) {
    if (target.cases.count(to.name) > 0) {
      throw Error(file.string() + ": " + to.name +
                  " has a baseline already, and nothing was renamed. Choose another name, or "
                  "remove one with `update --prune`.");
    }
    Entry& entry = target.cases[to.name] = std::move(source.cases.extract(from.name).mapped());
    entry.former_names.push_back(full_name(from.suite, from.name));
    if (target.device.empty()) target.device = source.device;
    report_ += printable(fmt::format("{}: {} -> {}", file.parent_path().filename().string(),
                                     entry.former_names.back(), full_name(to.suite, to.name))) +
               "\n";
  }

  std::list<os::Lock> locks_;
  std::vector<std::pair<Path, Baseline>> writes_;
  std::string report_;
};

}  // namespace

int run_rename(const BaselinesOptions& where, const std::string& suite, const std::string& from,
               const std::string& to) {
  if (from.empty() || to.empty()) throw Error("A name must not be empty.");
  Renamer renamer;
  for (const Path& folder : baselines_folders(where)) renamer.plan(folder, suite, from, to);
  if (!renamer.write())
    throw Error("No baseline has " + from +
                ". Give it as <suite>.<case>, and the folder with --baselines.");
  return exit_code::kPassed;
}

}  // namespace paceline
