#include "baseline/store.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "baseline/git.hpp"
#include "baseline/names.hpp"
#include "judge/history.hpp"

namespace paceline {
namespace {

bool is_baseline_path(const Path& file) {
  return file.extension() == ".json" && std::distance(file.begin(), file.end()) == 2;
}

}  // namespace

Path baseline_path(const std::string& device, const std::string& variant,
                   const std::string& suite) {
  return Path(device_key(device, variant)) / (checked_suite(suite) + ".json");
}

Baseline load_baseline(const Path& file) {
  if (!os::exists(file)) return {};
  return parse_baseline(decode_text(os::read_file(file)), file);
}

std::vector<Path> list_baselines(const Path& folder) {
  std::vector<Path> files;
  for (const Path& device : os::list_folder(folder)) {
    for (const Path& file : os::list_folder(device)) {
      if (file.extension() == ".json") files.push_back(device.filename() / file.filename());
    }
  }
  return files;
}

Snapshot load_snapshot(const Path& folder) {
  Snapshot snapshot;
  for (const Path& file : list_baselines(folder)) snapshot[file] = load_baseline(folder / file);
  return snapshot;
}

void save_baseline(const Path& file, const Baseline& baseline) {
  const std::string text = to_text(baseline);
  if (text.size() > os::kMaxFileBytes)
    throw Error(file.string() + ": would be too large to read again. Split the suite.");
  os::write_file(file, text, os::Durability::synced);
}

Snapshot snapshot_at(const Path& folder, const std::string& revision) {
  const GitFolder& git = git_folder(folder);
  const std::string commit = git.resolve(revision);
  Snapshot snapshot;
  for (const Path& file : git.files_at(commit)) {
    if (!is_baseline_path(file)) continue;
    snapshot[file] = parse_baseline(decode_text(git.read_at(commit, file)),
                                    revision + ":" + (git.relative() / file).string());
  }
  return snapshot;
}

void edit_baseline(const Path& folder, const Path& file,
                   const std::function<bool(Baseline&)>& edit) {
  os::make_folder(folder);
  const os::Lock lock(folder);  // The folder itself, so that no lock file lands in git.
  Baseline baseline = load_baseline(folder / file);
  if (edit(baseline)) save_baseline(folder / file, baseline);
}

Store::Store(Path folder, const std::string& revision)
    : folder_(std::move(folder)), historic_(!revision.empty()) {
  if (!historic_) return;
  loaded_ = snapshot_at(folder_, revision);
  Snapshot present = load_snapshot(folder_);
  follow_renames(loaded_, present);
  for (auto& [file, old] : loaded_) {
    const Baseline& now = present[file];
    for (const auto& [name, entry] : now.cases) {
      const auto before = old.cases.find(name);
      if (before != old.cases.end())
        accepted_since_[{file, name}] = paceline::accepted_since(before->second, entry);
    }
    for (const Removal& removal : now.removed) {
      if (now.cases.count(removal.name) == 0) old.cases.erase(removal.name);
    }
  }
}

std::vector<Path> Store::files() const {
  if (!historic_) return list_baselines(folder_);
  std::vector<Path> files;
  for (const auto& each : loaded_) files.push_back(each.first);
  return files;
}

const Baseline& Store::read(const Path& file) {
  if (const auto fault = faults_.find(file); fault != faults_.end()) throw Error(fault->second);
  if (historic_ || loaded_.count(file) > 0) return loaded_[file];
  try {
    return loaded_.emplace(file, load_baseline(folder_ / file)).first->second;
  } catch (const Error& error) {
    faults_[file] = error.what();
    throw;
  }
}

std::vector<Acceptance> Store::accepted_since(const Path& file, const std::string& name) const {
  const auto found = accepted_since_.find({file, name});
  return found == accepted_since_.end() ? std::vector<Acceptance>() : found->second;
}

}  // namespace paceline
