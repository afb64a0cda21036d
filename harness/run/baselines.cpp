#include "run/baselines.hpp"

#include "base/error.hpp"
#include "baseline/names.hpp"

namespace paceline {

Path file_of(const Suite& suite, const std::string& device) {
  return suite.is_kernel_check ? Path(usage_path(device, suite.variant, suite.name))
                               : baseline_path(device, suite.variant, suite.name);
}

Store& Baselines::store(const Path& folder) {
  return stores_.try_emplace(folder, folder, revision_).first->second;
}

const Baseline& Baselines::of(const Suite& suite, const std::string& device) {
  return store(suite.baselines).read(file_of(suite, device));
}

const Case* Baselines::entry(const Suite& suite, const CaseKey& key) {
  if (key.device.empty()) return nullptr;
  const auto& cases = of(suite, key.device).cases;
  const auto match = cases.find(key.name);
  return match == cases.end() ? nullptr : &match->second;
}

const Case* Baselines::held_to(const Suite& suite, const CaseKey& key, const Evidence& evidence) {
  const Case* own = entry(suite, key);
  if (own != nullptr || evidence.absence || evidence.processes.empty()) return own;
  const Baseline& baseline = of(suite, key.device);
  precedent_ = pruned_precedent(baseline, key.name, sweep_of(evidence));
  if (!precedent_ && suite.is_kernel_check && revision_.empty())
    precedent_ = kernel_precedent(baseline, evidence.processes.front());
  if (precedent_) precedent_->is_precedent = true;
  return precedent_ ? &*precedent_ : nullptr;
}

void Baselines::follow(const Suite& suite, const std::string& device, FindNames find_names) {
  try {
    followed_[suite.baselines / file_of(suite, device)] = std::move(find_names);
    follow_again(suite, device);
  } catch (const Error&) {
    return;
  }
}

void Baselines::follow_again(const Suite& suite, const std::string& device) {
  const Path file = file_of(suite, device);
  const auto find_names = followed_.find(suite.baselines / file);
  if (find_names == followed_.end()) return;
  const NewNames names = find_names->second(of(suite, device));
  store(suite.baselines).pretend(file, [&](Baseline& baseline, bool /*has_changed*/) {
    move_cases(baseline, names);
    return true;
  });
}

const Baseline* Baselines::readable(const Suite& suite, const Path& file) {
  Store& folder = store(suite.baselines);
  try {
    return &folder.read(file);
  } catch (const Error&) {
    return nullptr;
  }
}

std::vector<Path> Baselines::files_of(const Suite& suite) {
  std::vector<Path> files;
  for (const Path& file : store(suite.baselines).files()) {
    if (file.stem() == suite.name && variant_of(file.parent_path()) == suite.variant &&
        architecture_of(file.parent_path()).empty() != suite.is_kernel_check)
      files.push_back(file);
  }
  return files;
}

std::vector<const Baseline*> Baselines::on_any_device(const Suite& suite) {
  std::vector<const Baseline*> found;
  for (const Path& file : files_of(suite)) {
    if (const Baseline* baseline = readable(suite, file)) found.push_back(baseline);
  }
  return found;
}

}  // namespace paceline
