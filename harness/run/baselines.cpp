#include "run/baselines.hpp"

#include "base/error.hpp"
#include "baseline/names.hpp"

namespace paceline {

Store& Baselines::store(const Path& folder) {
  return stores_.try_emplace(folder, folder, revision_).first->second;
}

const Baseline& Baselines::of(const Suite& suite, const std::string& device) {
  return store(suite.baselines).read(baseline_path(device, suite.variant, suite.name));
}

const Entry* Baselines::entry(const Suite& suite, const CaseKey& key) {
  if (key.device.empty()) return nullptr;
  const auto& cases = of(suite, key.device).cases;
  const auto match = cases.find(key.name);
  return match == cases.end() ? nullptr : &match->second;
}

const Baseline* Baselines::readable(const Suite& suite, const Path& file) {
  Store& folder = store(suite.baselines);
  try {
    return &folder.read(file);
  } catch (const Error&) {
    return nullptr;
  }
}

std::vector<const Baseline*> Baselines::on_any_device(const Suite& suite) {
  std::vector<const Baseline*> found;
  for (const Path& file : store(suite.baselines).files()) {
    if (file.stem() != suite.name || variant_of(file.parent_path()) != suite.variant) continue;
    if (const Baseline* baseline = readable(suite, file)) found.push_back(baseline);
  }
  return found;
}

}  // namespace paceline
