#include <algorithm>

#include "base/error.hpp"
#include "baseline/git.hpp"
#include "baseline/names.hpp"
#include "baseline/store.hpp"
#include "report/changes.hpp"
#include "run/build_tree.hpp"
#include "run/publish.hpp"

namespace paceline {
namespace {

void diff_folder(const Path& folder, const std::string& revision, const Number& tolerance_percent,
                 std::vector<DifferenceRow>& rows) {
  Snapshot now = load_snapshot(folder);
  Snapshot old = snapshot_at(folder, revision);
  if (old.empty() && now.empty()) {
    throw Error(folder.string() + ": holds no baseline, now or at " + revision +
                ". Name the folder with --baselines.");
  }
  follow_renames(old, now);
  for (const auto& each : old) now.try_emplace(each.first);
  for (const auto& [file, baseline] : now) {
    const std::string variant = variant_of(file.parent_path());
    const std::string device = (baseline.device.empty() ? old[file].device : baseline.device) +
                               (variant.empty() ? "" : " (" + variant + ")");
    for (Difference& difference : differences(old[file], baseline, tolerance_percent)) {
      rows.push_back({file.stem(), device, std::move(difference)});
    }
  }
}

}  // namespace

int run_diff(const BaselinesOptions& where, const std::string& revision,
             const Number& tolerance_percent) {
  std::vector<DifferenceRow> rows;
  const std::set<Path> folders = baselines_folders(where);
  for (const Path& folder : folders) {
    // A build may keep a host suite's baseline in a folder of its own, outside git.
    if (folders.size() == 1 || !git_folder(folder).head().empty())
      diff_folder(folder, revision, tolerance_percent, rows);
  }
  const bool unexplained = std::any_of(rows.begin(), rows.end(), [](const DifferenceRow& row) {
    return row.difference.unexplained;
  });
  print(describe_differences(std::move(rows), revision));
  return unexplained ? exit_code::kRegressed : exit_code::kPassed;
}

}  // namespace paceline
