#include "baseline/store.hpp"

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "baseline/git.hpp"
#include "baseline/identity.hpp"
#include "baseline/log.hpp"
#include "baseline/names.hpp"

namespace paceline {
namespace {

/// The `<device>/<suite>.json` at the end of a path.
Path last_two_parts(const Path& path) { return path.parent_path().filename() / path.filename(); }

[[noreturn]] void refuse_device_folder(const Path& folder) {
  throw Error(
      folder.string() +
      ": is the folder of one device. Name the folder that holds a folder for each device: " +
      os::resolved(folder).parent_path().string() + ".");
}

bool is_baseline_of_its_folder(const Path& file) {
  if (file.extension() != ".json" || !std::filesystem::is_regular_file(file)) return false;
  const std::string key = file.parent_path().filename();
  try {
    return device_key(load_baseline(file).device, variant_of(key)) == key;
  } catch (const Error&) {
    return false;
  }
}

/// What was pruned since is no baseline any more, and what has vanished is missing.
Snapshot under_present_names(const Snapshot& old, const Snapshot& now) {
  Snapshot renamed;
  for (const Link& link : link_cases(old, now)) {
    const auto& [was, is] = link;
    if (was.entry == nullptr || was.is_removed) continue;
    Case entry = *was.entry;
    entry.log = is.entry == nullptr ? std::vector<LogRow>() : rows_since(entry, *is.entry);
    Baseline& baseline = renamed[link.latest().file];
    baseline.device = old.at(was.file).device;
    if (is.is_removed || removal_by_format_1(link, old, now)) {
      baseline.removed.emplace(link.latest().name, std::move(entry));
    } else {
      insert_case(baseline, link.latest().name, std::move(entry));
    }
  }
  return renamed;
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

std::string storable_text(const Path& file, const Baseline& baseline) {
  std::string text = to_text(baseline);
  if (text.size() > os::kMaxFileBytes)
    throw Error(file.string() + ": would be too large to read again. Split the suite.");
  return text;
}

Snapshot snapshot_at(const Path& folder, const std::string& revision) {
  const GitFolder& git = git_folder(folder);
  const std::string commit = git.resolve(revision);
  Snapshot snapshot;
  std::map<Path, Path> linked_away;
  const auto load_as = [&](const Path& file, const Path& path) {
    if (path.extension() != ".json" || snapshot.count(file) > 0) return;
    const GitFolder::Object object = git.read_at(commit, path);
    const std::string name = revision + ":" + path.string();
    if (object.type == "blob") snapshot[file] = parse_baseline(decode_text(object.content), name);
    if (object.type == "missing")
      throw Error(name + ": git lists it, but lacks its content. Fetch it, or run `git fsck`.");
    if (object.type == "symlink") linked_away.emplace(file, path);
  };
  const auto load = [&](const Path& path) { load_as(last_two_parts(path), path); };
  const auto folder_of = [](const Path& path) { return path.parent_path().parent_path(); };
  for (const Path& device : git.list_at(commit, git.relative())) {
    for (const Path& path : git.list_at(commit, device)) load(path);
  }

  // A file that the folder did not have may lie behind a link, or may have left another folder.
  std::set<Path> added;
  for (const Path& file : list_baselines(folder)) {
    if (snapshot.count(file) == 0) added.insert(file);
  }
  if (added.empty() && linked_away.empty()) return snapshot;
  const std::vector<Path> listed = git.files_at(commit);
  const std::set<Path> tree(listed.begin(), listed.end());
  for (const Path& file : added) {
    const Path real = os::resolved(folder / file).lexically_relative(git.top());
    if (tree.count(real) > 0) load_as(file, real);
  }
  for (const auto& [file, path] : linked_away) {
    if (snapshot.count(file) > 0) continue;
    throw Error(revision + ":" + path.string() +
                ": is a link that leads out of the repository, so git does not know what it held. "
                "Commit the file itself, or a relative link to it, and name a later commit.");
  }
  std::set<Path> left_folders;
  for (const Path& path : tree) {
    if (added.count(last_two_parts(path)) == 0 || os::exists(git.top() / path)) continue;
    load(path);
    if (list_baselines(git.top() / folder_of(path)).empty()) left_folders.insert(folder_of(path));
  }
  if (left_folders.empty()) return snapshot;
  // What such a folder had, and is now nowhere, has vanished on the way.
  std::set<Path> present;
  for (const Path& path : git.present_files()) {
    if (os::exists(git.top() / path)) present.insert(last_two_parts(path));
  }
  for (const Path& path : tree) {
    if (left_folders.count(folder_of(path)) > 0 && present.count(last_two_parts(path)) == 0)
      load(path);
  }
  return snapshot;
}

Store::Store(Path folder, const std::string& revision)
    : folder_(std::move(folder)),
      historic_(!revision.empty()),
      was_empty_(list_baselines(folder_).empty()) {
  if (was_empty_) {
    for (const Path& file : os::list_folder(os::resolved(folder_))) {
      if (is_baseline_of_its_folder(file)) refuse_device_folder(folder_);
    }
  }
  if (historic_)
    loaded_ = under_present_names(snapshot_at(folder_, revision), load_snapshot(folder_));
}

std::vector<Path> Store::files() const {
  if (!historic_) return list_baselines(folder_);
  std::vector<Path> files;
  for (const auto& each : loaded_) files.push_back(each.first);
  return files;
}

bool Store::reload(const Path& file) {
  const Path path = folder_ / file;
  std::optional<std::string> text;
  if (os::exists(path)) text = os::read_file(path);
  if (texts_.count(file) > 0 && texts_[file] == text) return false;
  loaded_[file] = text ? parse_baseline(decode_text(*text), path) : Baseline();
  texts_[file] = std::move(text);
  return true;
}

const Baseline& Store::read(const Path& file) {
  if (const auto fault = faults_.find(file); fault != faults_.end()) throw Error(fault->second);
  try {
    if (was_empty_ && os::resolved(folder_).filename() == file.parent_path())
      refuse_device_folder(folder_);
    if (!historic_ && texts_.count(file) == 0) reload(file);
  } catch (const Error& error) {
    faults_[file] = error.what();
    throw;
  }
  return loaded_[file];
}

void Store::edit(const Path& file, const Edit& edit) {
  os::Draft draft(folder_ / file);
  const bool has_changed = reload(file);
  if (!edit(loaded_[file], has_changed)) return;
  texts_.erase(file);  // If the write fails, the next reader must not see the edit.
  std::string text = storable_text(folder_ / file, loaded_[file]);
  draft.commit(text);
  texts_[file] = std::move(text);
}

}  // namespace paceline
