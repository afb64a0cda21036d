#include "run/orphans.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "baseline/names.hpp"
#include "run/discovery.hpp"
#include "run/gpus.hpp"

namespace paceline {
namespace {

/// Every suite that has a file in the build's baseline folders. One that is not registered there
/// has no command.
std::vector<Suite> suites_with_baselines(const BuildTree& build, Baselines& baselines) {
  std::map<std::pair<Path, std::string>, Suite> suites;
  for (const Suite& suite : build.suites()) suites[{suite.baselines, suite.name}] = suite;
  for (const Suite& suite : build.suites()) {
    for (const Path& folder : {suite.baselines, suite.project_baselines}) {
      if (folder.empty()) continue;
      for (const Path& file : baselines.store(folder).files()) {
        Suite dropped;
        dropped.name = file.stem();
        dropped.baselines = folder;
        dropped.variant = suite.variant;
        dropped.strict = suite.strict;
        suites.try_emplace({folder, dropped.name}, dropped);
      }
    }
  }
  std::vector<Suite> all;
  all.reserve(suites.size());
  for (auto& each : suites) all.push_back(std::move(each.second));
  return all;
}

std::string why_absent(const Suite& suite, const std::string& name) {
  if (suite.command.arguments.empty())
    return "it has a baseline, but this build has no suite " + suite.name + " for that folder";
  const std::size_t dot = name.find('.');
  const std::set<std::string>& disabled = list_tests(suite).disabled;
  const bool is_disabled =
      dot != std::string::npos &&
      (owner_among(disabled, "DISABLED_" + name) != nullptr ||
       owner_among(disabled, std::string(name).insert(dot + 1, "DISABLED_")) != nullptr);
  return std::string("it has a baseline, but its test was ") +
         (is_disabled ? "disabled" : "deleted or renamed");
}

Evidence orphans_of(const Suite& suite, const Selection& selection,
                    const std::set<std::string>& devices, const Seen& seen, Baselines& baselines) {
  const bool registered = !suite.command.arguments.empty();
  Evidence evidence;
  for (const std::string& device : devices) {
    try {
      const Baseline& baseline = baselines.of(suite, device);
      if (baseline.cases.empty()) continue;
      const std::vector<std::string>& listed = list_tests(suite).enabled;
      if (registered && listed.empty()) continue;  // Its one entry answers for all of it.
      const std::set<std::string> tests(listed.begin(), listed.end());
      for (const auto& [name, entry] : baseline.cases) {
        if (owner_among(tests, name) == nullptr && selection.matches(suite.name, name) &&
            seen.count({suite.name, name, device}) == 0) {
          evidence[{name, device}] = {
              unmeasured(name, Status::skipped, why_absent(suite, name), device)};
        }
      }
    } catch (const Error& error) {
      // The entries of a registered suite report its broken file.
      if (!registered && selection.matches(suite.name, ""))
        evidence[{}] = {unmeasured({}, Status::error, error.what())};
    }
  }
  return evidence;
}

}  // namespace

std::vector<Job> find_orphans(const BuildTree& build, const Selection& selection,
                              std::set<std::string> devices, const Seen& seen,
                              Baselines& baselines) {
  devices.erase("");
  devices.insert(os::cpu_model());
  if (devices.size() == 1) {  // No GPU case ran, and that may be because they are all gone.
    const std::vector<Gpu> gpus = visible_gpus(os::environment("CUDA_VISIBLE_DEVICES"));
    if (!gpus.empty()) devices.insert(gpus.front().name);
  }
  std::vector<Job> jobs;
  for (const Suite& suite : suites_with_baselines(build, baselines)) {
    Job job;
    job.suite = suite;
    job.evidence = orphans_of(suite, selection, devices, seen, baselines);
    job.evidence_is_complete = true;
    if (!job.evidence->empty()) jobs.push_back(std::move(job));
  }
  return jobs;
}

}  // namespace paceline
