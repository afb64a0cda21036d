#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "model/baseline.hpp"

namespace paceline {

Path baseline_path(const std::string& device, const std::string& variant, const std::string& suite);

/// An empty baseline if there is no file. Throws if the file is broken.
Baseline load_baseline(const Path& file);

/// Every `<device>/<suite>.json` in a folder, relative to it.
std::vector<Path> list_baselines(const Path& folder);

Snapshot load_snapshot(const Path& folder);

/// The text of a baseline that is to be written to `file`. Throws if it could not be read again.
std::string storable_text(const Path& file, const Baseline& baseline);

/// The baselines that a folder held at a git revision, and those that have moved into it since.
Snapshot snapshot_at(const Path& folder, const std::string& revision);

/// The baselines of one folder, each read once.
class Store {
 public:
  /// With a revision, it gives the baselines of that commit under their cases' present names, each
  /// with the rows that were logged since.
  /// Throws if the folder is that of one device.
  Store(Path folder, const std::string& revision);

  std::vector<Path> files() const;

  /// Throws, each time, if the file is broken.
  const Baseline& read(const Path& file);

  /// Changes a baseline that was read, under a lock, so that two editors each keep the other's
  /// work. `edit` learns whether the file has changed since, and returns whether to write it.
  using Edit = std::function<bool(Baseline& baseline, bool has_changed)>;
  void edit(const Path& file, const Edit& edit);

  /// The same in memory alone.
  void pretend(const Path& file, const Edit& edit) { edit(loaded_[file], false); }

 private:
  bool reload(const Path& file);

  Path folder_;
  bool historic_;
  bool was_empty_;  ///< A folder that holds baselines is taken, whatever its name.
  Snapshot loaded_;
  std::map<Path, std::optional<std::string>> texts_;  ///< Empty where there was no file.
  std::map<Path, std::string> faults_;
};

}  // namespace paceline
