#include "run/reference_build.hpp"

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "baseline/log.hpp"
#include "baseline/trace_record.hpp"
#include "judge/code.hpp"
#include "judge/trace.hpp"
#include "judge/trace_times.hpp"
#include "run/checkout.hpp"
#include "run/countdown.hpp"
#include "run/discovery.hpp"
#include "run/gpus.hpp"
#include "run/sharing.hpp"
#include "run/trace_job.hpp"

namespace paceline {

ReferenceBuild::ReferenceBuild(const Path& folder, const std::string& config,
                               const std::optional<BuildTree>& own)
    : folder_(folder) {
  if (own || is_build(folder)) build_.emplace(folder, config);
  if ((own || !build_) && os::resolved(own ? own->folder() : ".") == os::resolved(folder)) {
    throw Error(
        folder.string() +
        ": the reference build is the build that is checked, so nothing could fail. Build the "
        "other commit in a folder of its own.");
  }
  if (own) refuse_shared_products(*build_, *own);
  if (!std::filesystem::is_directory(folder))
    throw Error(folder.string() + ": is no folder. Name a build, or another checkout.");
}

std::optional<Suite> ReferenceBuild::suite_for(const Job& job) const {
  if (!build_) return in_checkout(job.suite, folder_, ".");
  const Suite* suite = build_->find(job.suite.name);
  return suite == nullptr ? std::nullopt : std::optional(*suite);
}

bool ReferenceBuild::is_outdated_for(const Job& job, const CaseResult& result) const {
  const std::optional<Suite> suite = suite_for(job);
  if (!suite || !result.kind || !result.name) return false;
  const CaseKey key(*result.name, result.device);
  const Case* now = baselines_.entry(job.suite, key);
  const Baseline* older = baselines_.readable(*suite, file_of(*suite, key.device));
  const Case* then = now == nullptr || older == nullptr ? nullptr : find_by_id(*older, now->id);
  if (then == nullptr && older != nullptr) then = baselines_.entry(*suite, key);
  const Verdict verdict = verdict_by_baseline(result);
  if (now == nullptr || then == nullptr) return verdict == Verdict::regressed;
  const std::vector<LogRow> rows = rows_since(*then, *now);
  const auto has_gained = [&](const Reference& each) {
    const Reference* before = reference_for(*then, each.kind);
    if (before == nullptr)
      return verdict == Verdict::regressed && each.kind.name == result.reference->kind.name;
    const std::vector<Finding> falls = rises(limits(each), limits(*before));
    return std::any_of(falls.begin(), falls.end(), [](const Finding& fall) { return fall.now; });
  };
  return std::any_of(rows.begin(), rows.end(),
                     [](const LogRow& row) { return row.proof.empty(); }) ||
         (verdict < Verdict::faster &&
          std::any_of(now->references.begin(), now->references.end(), has_gained));
}

std::optional<Job> ReferenceBuild::counterpart(const Job& job) const {
  const std::optional<Suite> suite = suite_for(job);
  if (!suite) return std::nullopt;
  if (launched_command(*suite).arguments == launched_command(job.suite).arguments &&
      suite->command.environment == job.suite.command.environment &&
      suite->command.working_directory == job.suite.command.working_directory) {
    throw Error(folder_.string() + ": the reference build runs the same command for " +
                suite->name + ", so nothing could fail. Give it a checkout of its own.");
  }
  Job other = job;
  other.suite = *suite;
  if (!job.suite.device.empty()) other.suite.device = job.suite.device;
  if (build_) take_ctest_gpu(other.suite);
  if (const std::vector<std::string>& listed = list_tests(*suite).enabled; !listed.empty()) {
    const std::set<std::string> known(listed.begin(), listed.end());
    other.tests.clear();
    for (const std::string& test : job.tests) {
      if (owner_among(known, test) != nullptr) other.tests.insert(test);
    }
    if (other.tests.empty()) return std::nullopt;
  }
  return other;
}

void ReferenceBuild::settle_traces(const Job& job, std::vector<CaseResult>& results) const {
  std::map<CaseKey, CaseResult*> open;
  for (CaseResult& each : results) {
    if (!each.evidence.absence && each.verdict < Verdict::faster && !each.mismatch &&
        !is_outdated_for(job, each))
      open.emplace(CaseKey(each.name.value_or(""), each.device), &each);
  }
  const std::optional<Job> other = open.empty() ? std::nullopt : counterpart(job);
  if (!other || !other->suite.is_trace) return;
  const auto wants_runs = [&](const JobEvidence& evidence) {
    std::vector<CaseKey> keys;
    for (const auto& [key, own] : evidence.cases) {
      if (open.count(key) > 0 && !own.absence && needs_another_run(own.processes))
        keys.push_back(key);
    }
    return keys;
  };
  std::map<CaseResult*, Case> entries;
  SuiteTimes times;
  for (const auto& [key, own] : trace_tests(*other, baselines_, wants_runs, false).cases) {
    if (open.count(key) == 0 || own.absence || own.processes.size() < 2) continue;
    Case& entry = entries[open.at(key)];
    entry.references = {make_trace_reference(own.processes)};
    times.add(entry, open.at(key)->evidence.processes, job.suite.tolerance_percent);
  }
  times.finish();
  Policy policy = job.policy();
  policy.suite_times = &times;
  for (const auto& [result, entry] : entries) {
    CaseResult paired = judge_trace(result->evidence, &entry, policy);
    if (!was_compared(paired)) continue;
    result->is_paired = true;
    result->is_optional = false;
    result->reference = entry.references.front();
    std::tie(result->verdict, result->findings, result->culprit) =
        std::tie(paired.verdict, paired.findings, paired.culprit);
  }
  excuse_comings_and_goings(results);
}

std::map<std::size_t, PairedResult> ReferenceBuild::run_together(
    const Job& job, const std::vector<CaseResult>& results, const MakeLaunch& make_launch) const {
  std::map<CaseKey, std::size_t> places;
  std::set<std::string> names;
  Job own = job;
  own.tests.clear();
  if (own.ahead) own.ahead->seconds *= kPatienceWithKnownTests;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::optional<std::string>& name = results[i].name;
    if (!name || !job.covers(*name) || !needs_reference_build(results[i]) ||
        is_outdated_for(job, results[i]))
      continue;
    places.emplace(CaseKey(*name, results[i].device), i);
    names.insert(*name);
    const std::string* test = owner_among(job.tests, *name);
    own.tests.insert(test == nullptr ? *name : *test);
  }
  if (places.empty()) return {};
  own.wanted = [&](const std::string& name) { return names.count(name) > 0; };

  const JobPair jobs{counterpart(own), own};
  const PairPolicy policy{job.suite.tolerance_percent, Question::gate, job.demands_all};
  std::map<std::size_t, PairedResult> paired;
  const std::array<JobEvidence, 2> sides =
      jobs[0] ? measure_pairs(jobs, {make_launch, make_launch}, policy)
              : std::array<JobEvidence, 2>();
  for (const auto& [key, place] : places) {
    const Evidence a = sides[0].of(key);
    const Evidence b = jobs[0] ? sides[1].of(key) : results[place].evidence;
    paired.emplace(place, pair_up(a, b, policy));
  }
  return paired;
}

std::map<std::size_t, PairedResult> ReferenceBuild::run(const Job& job,
                                                        const std::vector<CaseResult>& results,
                                                        const MakeLaunch& make_launch) const {
  std::map<std::size_t, PairedResult> paired = run_together(job, results, make_launch);
  if (!shares_processes(job)) return paired;
  std::vector<CaseResult> verdicts;
  for (const auto& [place, each] : paired) {
    verdicts.emplace_back().name = results[place].name;
    verdicts.back().verdict = each.result.verdict;
  }
  const std::set<std::string> doubtful = take_out_doubtful(
      job, verdicts, [](const CaseResult& each) { return is_good_news(each.verdict); });
  if (doubtful.size() == 1 && verdicts.empty()) return paired;  // It was alone.
  Countdown countdown("tests of " + job.suite.name + " that run in pairs alone", os::now_us());
  std::size_t done = 0;
  for (const std::string& test : doubtful) {
    countdown.show(done++, doubtful.size());
    for (auto& [place, each] : run_together(alone(job, test), results, make_launch))
      paired.at(place) = std::move(each);
  }
  return paired;
}

}  // namespace paceline
