#include "judge/update.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "baseline/git.hpp"
#include "report/changes.hpp"
#include "report/escape.hpp"
#include "run/publish.hpp"
#include "run/work.hpp"

namespace paceline {
namespace {

using Cases = std::vector<const Evidence::value_type*>;

bool apply(Baseline& baseline, const CaseKey& key, Update& update) {
  if (update.removal) {
    baseline.cases.erase(key.name);
    baseline.removed.push_back({key.name, *update.removal});
  } else if (update.entry) {
    baseline.cases[key.name] = std::move(*update.entry);
  } else {
    return false;
  }
  update.entry.reset();
  if (baseline.device.empty()) baseline.device = key.device;
  return true;
}

class Updater {
 public:
  explicit Updater(const UpdateOptions& options) : options_(options), work_(options.work) {}

  int run() {
    work_.for_each_job([&](Job& job) { return update(job); });
    print(describe_updates(rows_, wants_colour(os::output_is_terminal())));
    for (const Path& file : written_) {
      print(fmt::format("{} {}\n", options_.dry_run ? "Would write" : "Wrote",
                        printable(file.string())));
    }
    if (written_.empty()) print("No baseline file changed.\n");
    return exit_code();
  }

 private:
  std::vector<CaseKey> update(Job& job) {
    if (!job.evidence)
      print(fmt::format("[{}/{}] {}\n", ++started_, work_.job_count(), printable(entry_name(job))));
    strict_ = strict_ || job.suite.strict;
    UpdateRules rules{policy_of(job), options_.accept.value_or(""),
                      options_.prune, options_.refresh,
                      os::today(),    job.commit};
    rules.policy.budgets = false;
    if (rules.commit.empty()) rules.commit = git_folder(job.suite.baselines).head();

    Evidence evidence = work_.gatherer().gather(
        job, [&](const std::vector<Measurement>& processes, const Entry* entry) {
          if (entry == nullptr) return needs_more_to_record(processes);
          if (options_.only_new) return false;
          const Judgement judgement = judge(processes, entry, rules.policy);
          return !judgement.settled || ((rules.refresh || wants_update(judgement) ||
                                         (judgement.kinship && judgement.kinship->doubtful)) &&
                                        needs_more_to_record(processes));
        });
    const bool failed = command_failed(evidence);
    std::map<std::string, Cases> by_device;
    std::vector<CaseKey> keys;
    for (auto& each : evidence) {
      const CaseKey& key = keys.emplace_back(each.first);
      if (failed && each.second.back().status != Status::error) {
        each.second = {unmeasured(key.name, Status::error,
                                  "not recorded, because its process failed", key.device)};
      }
      const bool concerns_file = each.second.back().status == Status::measured ||
                                 work_.gatherer().entry(job, each) != nullptr;
      by_device[concerns_file ? key.device : ""].push_back(&each);
    }
    for (const auto& [device, cases] : by_device) update_file(job.suite, device, cases, rules);
    return keys;
  }

  void update_file(const Suite& suite, const std::string& device, const Cases& cases,
                   const UpdateRules& rules) {
    const std::size_t first_row = rows_.size();
    bool changed = false;
    const auto edit = [&](Baseline& baseline) {
      for (const auto* each : cases) {
        const auto entry = baseline.cases.find(each->first.name);
        const Entry* known = entry == baseline.cases.end() ? nullptr : &entry->second;
        Update update = options_.only_new && known != nullptr
                            ? Update()
                            : plan_update(each->second, known, rules);
        changed = apply(baseline, each->first, update) || changed;
        rows_.push_back(
            {full_name(suite.name, each->first.name), each->first.device, std::move(update)});
      }
      return changed;
    };
    try {
      const Path file = device.empty() ? Path() : baseline_path(device, suite.variant, suite.name);
      if (device.empty() || options_.dry_run) {
        Baseline copy = device.empty() ? Baseline() : load_baseline(suite.baselines / file);
        edit(copy);
      } else {
        edit_baseline(suite.baselines, file, edit);
      }
      if (changed) written_.insert(suite.baselines / file);
    } catch (const Error& error) {
      rows_.resize(first_row);
      rows_.push_back({suite.name, device, {Change::failed, error.what(), {}, {}, {}, {}, {}}});
    }
  }

  int exit_code() const {
    const auto any = [&](auto test) {
      return std::any_of(rows_.begin(), rows_.end(),
                         [&](const UpdateRow& row) { return test(row.update.change); });
    };
    if (any([](Change change) { return change == Change::failed; })) return exit_code::kError;
    if (any([](Change change) { return change == Change::refused; })) return exit_code::kRegressed;
    if (any([](Change change) {
          return change == Change::disturbed || change == Change::unconfirmed;
        }))
      return exit_code::kUnfitMachine;
    if (any([](Change change) { return change != Change::not_measured; }))
      return exit_code::kPassed;
    return strict_ ? exit_code::kUnfitMachine : exit_code::kSkipped;
  }

  const UpdateOptions& options_;
  Work work_;
  std::vector<UpdateRow> rows_;
  std::set<Path> written_;
  std::size_t started_ = 0;
  bool strict_ = false;
};

}  // namespace

int run_update(const UpdateOptions& options) {
  if (options.accept && trim(*options.accept).empty())
    throw Error("--accept needs a reason. It is stored beside the new times.");
  return Updater(options).run();
}

}  // namespace paceline
