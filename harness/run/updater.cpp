#include "run/updater.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "baseline/lineage.hpp"
#include "baseline/names.hpp"

namespace paceline {
namespace {

bool changes_entry(const CaseUpdate* each) { return each->update.entry || each->update.removal; }

void apply(Baseline& baseline, const std::string& suite, const std::vector<CaseUpdate*>& cases) {
  const std::map<std::string, double> generations = next_generations(suite, baseline);
  for (CaseUpdate* each : cases) {
    auto& [result, update] = *each;
    const std::string& name = *result.name;
    if (update.removal) {
      const Entry& gone = baseline.cases[name];
      baseline.removed.push_back({name, *update.removal, gone.former_names, gone.generation});
      baseline.cases.erase(name);
    } else if (update.entry) {
      const auto used = generations.find(full_name(suite, name));
      if (baseline.cases.count(name) == 0 && used != generations.end())
        update.entry->generation = used->second;
      baseline.cases[name] = *std::exchange(update.entry, std::nullopt);
    }
    if (baseline.device.empty()) baseline.device = result.device;
  }
}

}  // namespace

Updater::Updater(UpdateSettings settings, const std::vector<Job>& jobs, Runner& runner,
                 Baselines& baselines)
    : settings_(std::move(settings)), runner_(runner), baselines_(baselines) {
  for (const Job& job : jobs) {
    if (!job.given) continue;
    for (const auto& [key, evidence] : job.given->evidence.cases) {
      if (!evidence.processes.empty()) measured_.insert(address_of(job, key));
    }
    for (const auto& [key, then] : job.given->judged_by) {
      try {
        const Evidence& evidence = job.given->evidence.cases.at(key);
        if (key.device.empty() || (evidence.absence && !then)) continue;
        if (is_stale(then, job.suite.name, key.name, baselines.of(job.suite, key.device),
                     runner.card_of(job, evidence)))
          stale_.emplace(&job, key);
      } catch (const Error&) {
        continue;  // The case will report its broken file.
      }
    }
  }
}

Goal Updater::goal() const {
  if (settings_.only_new) return Goal::only_new;
  return settings_.consent.refresh ? Goal::refresh : Goal::update;
}

Update Updater::plan(const Job& job, const CaseResult& result, const Entry* entry) {
  const CaseKey key{result.name.value_or(""), result.device};
  const Address address = address_of(job, key);
  UpdateRules rules{job.policy(), settings_.consent, {os::today(), job.commit(), {}, {}}};
  const auto added = added_.find(address);
  rules.is_first = added != added_.end() && added->second == rules.origin.commit;
  rules.failed_pairs = job.given && job.given->failed_pairs.count(key) > 0;
  rules.is_stale = stale_.count({&job, key}) > 0;
  const auto moved = moved_.find(address);
  const bool lives_on = measured_.count(address) > 0 || moved != moved_.end();
  rules.consent.prune = rules.consent.prune && !(result.evidence.absence && lives_on);
  if (settings_.only_new && entry != nullptr && result.verdict != Verdict::error) return {};
  Update update = plan_update(result, entry, runner_.card_of(job, result.evidence), rules);
  if (moved != moved_.end()) update.moved_to = moved->second;
  return update;
}

void Updater::update_file(const Job& job, const std::vector<CaseUpdate*>& cases) {
  const Suite& suite = job.suite;
  const Path file = baseline_path(cases.front()->result.device, suite.variant, suite.name);
  Store& store = baselines_.store(suite.baselines);
  const auto plan_all = [&](const Baseline& baseline, bool rejudge) {
    for (CaseUpdate* each : cases) {
      auto& [result, update] = *each;
      const auto known = baseline.cases.find(*result.name);
      const Entry* entry = known == baseline.cases.end() ? nullptr : &known->second;
      if (rejudge) result = runner_.rejudge(job, std::move(result), entry);
      update = plan(job, result, entry);
    }
    return std::any_of(cases.begin(), cases.end(), changes_entry);
  };
  if (!plan_all(store.read(file), false)) return;

  bool has_written = false;
  const auto edit = [&](Baseline& baseline, bool has_changed) {
    has_written = !has_changed || plan_all(baseline, true);  // Another update may have come first.
    apply(baseline, suite.name, cases);
    return has_written;
  };
  settings_.dry_run ? store.pretend(file, edit) : store.edit(file, edit);
  if (has_written) written_.insert(suite.baselines / file);
  for (const CaseUpdate* each : cases) {
    const auto& [result, update] = *each;
    if (update.change == Change::added)
      added_[address_of(job, {*result.name, result.device})] = job.commit();
  }
}

std::vector<UsageUpdate> Updater::update_kernels(const Job& job, const CaseResult& result) {
  const Suite& suite = job.suite;
  const Path file = usage_path(result.device, suite.variant, suite.name);
  const UsageRules rules{result.device,
                         settings_.consent,
                         {os::today(), job.commit(), {}, {}},
                         settings_.only_new,
                         [&](const std::string& name) { return job.covers(name); }};
  std::vector<UsageUpdate> updates;
  const auto edit = [&](Baseline& baseline, bool /*has_changed*/) {
    updates = update_usage(baseline, result.usage->table.value(), rules);
    return std::any_of(updates.begin(), updates.end(),
                       [](const UsageUpdate& each) { return changes_file(each); });
  };
  Store& store = baselines_.store(suite.baselines);
  if (Baseline trial = store.read(file); !edit(trial, false)) return updates;
  settings_.dry_run ? store.pretend(file, edit) : store.edit(file, edit);
  written_.insert(suite.baselines / file);
  return updates;
}

std::vector<CaseUpdate> Updater::update(const Job& job, std::vector<CaseResult> results) {
  const bool has_fault = !results.empty() && !results.front().name;
  for (const CaseResult& result : results) {
    if (!result.moved_from.empty())
      moved_[address_of(job, {result.moved_from, result.device})] = *result.name;
  }
  std::vector<CaseUpdate> updates(results.size());
  std::map<std::string, std::vector<CaseUpdate*>> by_file;
  for (CaseUpdate& each : updates) {
    CaseResult& result = each.result =
        std::move(results[static_cast<std::size_t>(&each - updates.data())]);
    if (has_fault && result.name && result.verdict != Verdict::error) {
      result.evidence.add(Absence{Status::error, "not recorded, because its process failed"});
      result = runner_.rejudge(job, std::move(result), nullptr);
    }
    if (result.time_us || result.verdict == Verdict::missing) {
      by_file[dashed(result.device)].push_back(&each);
    } else {
      each.update = plan(job, result, nullptr);
    }
  }
  results = std::vector<CaseResult>();  // A big suite needs the memory.
  for (const auto& [folder, cases] : by_file) {
    try {
      update_file(job, cases);
    } catch (const Error& error) {
      for (CaseUpdate* each : cases) {
        if (each->update.change > Change::new_kind) continue;
        each->result.evidence.add(Absence{Status::error, error.what()});
        each->update = {};
        each->update.change = Change::failed;
      }
    }
  }
  return updates;
}

}  // namespace paceline
