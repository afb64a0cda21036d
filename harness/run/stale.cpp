#include "run/stale.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace paceline {
namespace {

using Digests = std::vector<std::string>;

std::string renaming_of(const Case& entry, const std::string& former_name) {
  return short_id(digest_of(entry.id + former_name));
}

Digests reasons_of(const Case& entry) {
  Digests digests;
  for (const LogRow& row : entry.log) {
    if (row.proof.empty()) digests.push_back(short_id(digest_of(row)));
  }
  return digests;
}

/// For results that do not list what they saw: all that their commit held, if git has that.
std::optional<std::set<std::string>> decisions_at(const Path& folder, const std::string& commit) {
  if (commit.empty()) return std::nullopt;
  std::set<std::string> all;
  try {
    const Snapshot then = snapshot_at(folder, commit);
    for (const Link& link : link_cases({}, then)) {
      const Case& entry = *link.now.entry;
      all.insert(entry.id);
      for (std::string& digest : reasons_of(entry)) all.insert(std::move(digest));
      for (const std::string& name : entry.former_names) all.insert(renaming_of(entry, name));
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  return all;
}

bool has_reference(const Case* entry, const std::optional<Reference>& then) {
  return entry != nullptr && then &&
         std::any_of(entry->references.begin(), entry->references.end(),
                     [&](const Reference& each) { return each.values == then->values; });
}

}  // namespace

const Decisions::Past& Decisions::past_of(const Suite& suite, const Path& device) {
  const auto [known, is_new] = pasts_.try_emplace(suite.baselines / device);
  Past& past = known->second;
  if (!is_new) return past;
  const auto add_names = [&](const Case& entry) {
    for (const std::string& name : entry.former_names) past.emplace(name, renaming_of(entry, name));
  };
  for (const Path& file : baselines_.store(suite.baselines).files()) {
    const Baseline* baseline =
        file.parent_path() == device ? baselines_.readable(suite, file) : nullptr;
    if (baseline == nullptr) continue;
    for (const auto& each : baseline->cases) add_names(each.second);
    for (const auto& [name, entry] : baseline->removed) {
      add_names(entry);
      for (std::string& digest : reasons_of(entry))
        past.emplace(full_name(file.stem(), name), std::move(digest));
    }
  }
  return past;
}

Digests Decisions::on(const Suite& suite, const CaseKey& key, const Evidence& evidence) {
  if (key.device.empty()) return {};
  const Case* entry = baselines_.held_to(suite, key, evidence);
  Digests digests = entry == nullptr ? Digests() : reasons_of(*entry);
  if (entry == nullptr || entry->is_precedent) {
    const Past& past = past_of(suite, file_of(suite, key.device).parent_path());
    for (auto [each, end] = past.equal_range(full_name(suite.name, key.name)); each != end; ++each)
      digests.push_back(each->second);
  } else if (evidence.absence) {
    digests.push_back(entry->id);  // What they never knew of is not gone.
  } else if (!entry->stored_as.empty()) {
    for (const std::string& name : entry->former_names)
      digests.push_back(renaming_of(*entry, name));
  }
  return digests;
}

std::set<CaseKey> Decisions::stale_cases(const Job& job) {
  const Suite& suite = job.suite;
  const Given& given = *job.given;
  const auto seen = given.seen ? given.seen : decisions_at(suite.baselines, given.commit);
  std::set<CaseKey> stale;
  for (const auto& [key, evidence] : given.evidence.cases) {
    try {
      const Case* entry = baselines_.entry(suite, key);
      const auto then = given.judged_by.find(key);
      if (!given.seen && then != given.judged_by.end() && has_reference(entry, then->second))
        continue;
      for (const std::string& digest : on(suite, key, evidence)) {
        if (seen ? seen->count(digest) == 0 : entry == nullptr || digest != entry->id)
          stale.insert(key);
      }
    } catch (const Error&) {
      continue;  // The case will report its broken file.
    }
  }
  return stale;
}

}  // namespace paceline
