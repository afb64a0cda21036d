#include "run/evidence.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace paceline {
namespace {

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

/// The line without times that speaks for a case: its own, or that of its test.
template <class Map, class Get>
const Measurement* spokesman(const Map& cases, const CaseKey& key, Get get) {
  for (const std::string& owner : possible_owners(key.name)) {
    for (auto each = cases.lower_bound({owner, {}});
         each != cases.end() && each->first.name == owner; ++each) {
      const Measurement& line = get(each->second);
      const bool elsewhere = !line.device.name.empty() && line.device.name != key.device;
      if (line.status != Status::measured && !(line.status == Status::skipped && elsewhere))
        return &line;
    }
  }
  return nullptr;
}

void add_absent(Evidence& evidence, const Job& job, const std::string& device,
                const Baseline& baseline, bool only_skipped) {
  std::vector<Measurement> absent;
  std::set<CaseKey> replaced;
  for (const auto& each : baseline.cases) {
    const CaseKey key{each.first, device};
    if (evidence.count(key) > 0 || !covers(job, key.name)) continue;
    const Measurement* line = spokesman(
        evidence, key, [](const auto& processes) -> auto& { return processes.front(); });
    if (line != nullptr && line->status == Status::skipped) {
      absent.push_back(unmeasured(key.name, Status::skipped, line->reason, device));
      replaced.insert({line->name, line->device.name});
    } else if (line != nullptr || only_skipped) {
      continue;
    } else if (command_failed(evidence)) {
      absent.push_back(unmeasured(
          key.name, Status::error,
          "not measured: " + first_line(evidence.begin()->second.front().reason), device));
    } else {
      absent.push_back(unmeasured(
          key.name, Status::skipped,
          "it has a baseline, but was not measured: deleted, renamed or disabled", device));
    }
  }
  for (const CaseKey& key : replaced) {
    if (key.device.empty() || baseline.cases.count(key.name) == 0) evidence.erase(key);
  }
  for (Measurement& line : absent) evidence[{line.name, device}].push_back(std::move(line));
}

void blame_baseline(Evidence& evidence, const std::string& device, const std::string& fault) {
  bool blamed = false;
  for (auto& [key, processes] : evidence) {
    if (key.device != device || processes.front().status == Status::error) continue;
    processes = {unmeasured(key.name, Status::error, fault, device)};
    blamed = true;
  }
  if (!blamed) evidence[{{}, device}].push_back(unmeasured({}, Status::error, fault, device));
}

}  // namespace

std::map<CaseKey, Measurement> by_case(std::vector<Measurement> measurements) {
  std::map<CaseKey, Measurement> cases;
  for (Measurement& line : measurements) {
    const auto [place, added] =
        cases.try_emplace({line.name, line.name.empty() ? "" : line.device.name});
    Measurement& kept = place->second;
    if (added || (line.status == Status::error && kept.status != Status::error)) {
      kept = std::move(line);
    } else if (line.name.empty()) {
      kept.reason += "\n" + line.reason;
    } else if (kept.status != Status::error) {
      kept = unmeasured(line.name, Status::error,
                        "measured twice in one process. Give each case its own name, and each "
                        "process its own file",
                        line.device.name);
    }
  }
  return cases;
}

void add_process(Evidence& evidence, const Job& job, std::vector<Measurement> measurements) {
  for (auto& [key, line] : by_case(std::move(measurements))) {
    // A test that failed or could not run may have had a wanted case.
    const bool may_hide_one =
        line.status >= Status::unavailable &&
        (key.name.empty() || job.suite.has_googletest || key.name == job.suite.name);
    if (may_hide_one || covers(job, key.name)) evidence[key].push_back(std::move(line));
  }
}

void add_confirmation(Evidence& evidence, const std::vector<CaseKey>& pending,
                      std::vector<Measurement> measurements) {
  std::map<CaseKey, Measurement> cases = by_case(std::move(measurements));
  const auto failure = cases.find({});
  for (const CaseKey& key : pending) {
    const auto own = cases.find(key);
    if (own != cases.end() && own->second.status == Status::measured) {
      evidence[key].push_back(std::move(own->second));
      continue;
    }
    const Measurement* line = spokesman(
        cases, key, [](const Measurement& each) -> auto& { return each; });
    if (line == nullptr && failure != cases.end()) line = &failure->second;
    const std::string reason =
        line == nullptr ? "the command left it out, or used another device" : line->reason;
    evidence[key].push_back(
        unmeasured(key.name, Status::error, "in a later process: " + reason, key.device));
  }
  if (failure != cases.end()) evidence[{}].push_back(failure->second);
}

void account_for_baselines(Evidence& evidence, const Job& job, const std::set<std::string>& devices,
                           Baselines& baselines) {
  for (const std::string& device : devices) {
    try {
      const Baseline& baseline = baselines.of(job.suite, device);
      if (!job.evidence_is_complete) add_absent(evidence, job, device, baseline, false);
    } catch (const Error& error) {
      blame_baseline(evidence, device, error.what());
    }
  }
  // A case that skipped itself without naming a device is missing if any device expects it.
  const bool has_homeless_skip =
      std::any_of(evidence.begin(), evidence.end(), [](const auto& each) {
        return each.first.device.empty() && each.second.front().status == Status::skipped;
      });
  if (!has_homeless_skip || job.evidence_is_complete) return;
  for (const Baseline* baseline : baselines.on_any_device(job.suite))
    add_absent(evidence, job, baseline->device, *baseline, true);
}

}  // namespace paceline
