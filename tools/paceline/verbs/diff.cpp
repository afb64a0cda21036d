#include <algorithm>

#include "base/error.hpp"
#include "baseline/git.hpp"
#include "baseline/store.hpp"
#include "publish.hpp"
#include "report/changes.hpp"
#include "run/build_tree.hpp"
#include "verbs/options.hpp"

namespace paceline {
namespace {

/// Returns how many files it compared.
std::size_t diff_folder(const Path& folder, const std::string& revision,
                        const Number& tolerance_percent, Differences& found) {
  Snapshot now = load_snapshot(folder);
  const Snapshot old = snapshot_at(folder, revision);
  const GitFolder& git = git_folder(folder);
  for (const Path& path : git.ignored_files()) {
    const Path file = path.lexically_relative(git.relative());
    if (old.count(file) == 0 && now.erase(file) > 0) found.not_compared.push_back(path);
  }
  std::vector<Difference> own = differences(old, now, tolerance_percent);
  if (std::any_of(own.begin(), own.end(),
                  [](const Difference& each) { return each.unexplained; })) {
    for (const GitFolder::Commit& reverted : git.reverted_since(git.resolve(revision))) {
      explain_by_revert(own, snapshot_at(folder, reverted.name + "^"),
                        snapshot_at(folder, reverted.name), now, reverted.subject);
    }
  }
  found.add(own, old, now);
  return old.size() + now.size();
}

}  // namespace

int run_diff(const BaselinesOptions& where, const std::string& revision,
             const Number& tolerance_percent) {
  Differences found;
  std::size_t compared = 0;
  const std::set<Path> folders = where.folders();
  for (const Path& folder : folders) {
    // A build may keep a host suite's baseline in a folder of its own, outside git.
    if (folders.size() > 1 && git_folder(folder).is_outside()) {
      if (os::exists(folder)) found.not_compared.push_back(folder);
    } else {
      compared += diff_folder(folder, revision, tolerance_percent, found);
    }
  }
  if (compared == 0) {
    throw Error(folders.begin()->string() + ": git has no baseline there, now or at " + revision +
                ". Name the folder with --baselines, and see that git does not ignore it.");
  }
  print(describe_differences(found, revision));
  return found.unexplained > 0 ? exit_code::kRegressed : exit_code::kPassed;
}

}  // namespace paceline
