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

/// Replaces the file in one step. The caller holds the folder's lock.
void save_baseline(const Path& file, const Baseline& baseline);

/// The baselines that a folder held at a git revision.
Snapshot snapshot_at(const Path& folder, const std::string& revision);

/// Changes a baseline under a lock, so that two editors each keep the other's work. `edit` gets the
/// file as it is now, and returns whether to write it.
void edit_baseline(const Path& folder, const Path& file,
                   const std::function<bool(Baseline&)>& edit);

/// Reads the baselines of one folder, each once.
class Store {
 public:
  /// With a revision, it gives the baselines of that commit under their cases' present names.
  Store(Path folder, const std::string& revision);

  const Path& folder() const { return folder_; }
  std::vector<Path> files() const;

  /// Throws, each time, if the file is broken.
  const Baseline& read(const Path& file);

  /// What was accepted for a case since the revision.
  std::vector<Acceptance> accepted_since(const Path& file, const std::string& name) const;

 private:
  Path folder_;
  bool historic_;
  Snapshot loaded_;
  std::map<Path, std::string> faults_;
  std::map<std::pair<Path, std::string>, std::vector<Acceptance>> accepted_since_;
};

}  // namespace paceline
