#include "base/error.hpp"
#include "baseline/git.hpp"
#include "baseline/lineage.hpp"
#include "baseline/names.hpp"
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
  Snapshot old = snapshot_at(folder, revision);
  const GitFolder& git = git_folder(folder);
  for (const Path& path : git.ignored_files()) {
    const Path file = path.lexically_relative(git.relative());
    if (old.count(file) == 0 && now.erase(file) > 0) found.not_compared.push_back(path);
  }
  follow_renames(old, now, Values::worse);
  for (const auto& each : old) now.try_emplace(each.first);
  for (const auto& [file, baseline] : now) {
    const std::string variant = variant_of(file.parent_path());
    const std::string device = (baseline.device.empty() ? old[file].device : baseline.device) +
                               (variant.empty() ? "" : " (" + variant + ")");
    for (Difference& difference : differences(old[file], baseline, tolerance_percent)) {
      found.cases.push_back({file.stem(), device, std::move(difference)});
    }
    for (UsageDifference& difference :
         usage_differences(architecture_of(file.parent_path()), old[file], baseline))
      found.kernels.push_back({file.stem(), file.parent_path(), std::move(difference)});
  }
  return now.size();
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
  const bool unexplained = found.unexplained() > 0;
  print(describe_differences(std::move(found), revision));
  return unexplained ? exit_code::kRegressed : exit_code::kPassed;
}

}  // namespace paceline
