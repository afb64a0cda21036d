// The runner's rules for tests that share processes: which results stand, which tests run again
// alone, and which are marked to run alone from then on.

#include <algorithm>

#include "base/machine.hpp"
#include "baseline/record.hpp"
#include "run/countdown.hpp"
#include "run/gpus.hpp"
#include "run/runner.hpp"
#include "run/sharing.hpp"

namespace paceline {
namespace {

bool takes_new_times(const CaseResult& result, Goal goal) {
  if (goal == Goal::verdict || result.evidence.absence ||
      (goal == Goal::only_new && result.kind && !result.has_precedent))
    return false;
  const Need need = need_of(result);
  return goal == Goal::refresh || (records_times(need) && !is_optional(need));
}

}  // namespace

Setup Runner::recorded_setup(const Job& job, const CaseResult& result) {
  if (!result.kind || !result.name) return {};
  const Case* entry = baselines_.entry(job.suite, {*result.name, result.device});
  return entry == nullptr ? Setup() : entry->setup;
}

bool Runner::is_judged_alone(const Job& job, const CaseResult& result) {
  const Setup setup = recorded_setup(job, result);
  return setup.isolated || setup.untried;
}

/// Whether a result from shared processes is as good as one from its own.
bool Runner::stands(const Job& job, const CaseResult& result, Goal goal) {
  if (!is_good_news(result.verdict) || is_judged_alone(job, result)) return false;
  if (goal == Goal::verdict) return true;
  const std::vector<Measurement>& processes = result.evidence.processes;
  if (result.kind && processes.size() > 1) {  // The later ones may lack the test that helped it.
    Evidence first{{processes.front()}, {}};
    if (judge_case(job, {result.name.value_or(""), result.device}, first).verdict ==
        Verdict::faster)
      return false;
  }
  if (goal != Goal::refresh && !records_times(need_of(result))) return true;
  // A test's own counter may hold what earlier tests did, and a baseline would then allow that.
  const Readings& gauges = processes.front().gauges;
  return std::none_of(gauges.begin(), gauges.end(),
                      [](auto& each) { return counter_of(each.first); }) &&
         2 * select_fit(processes, std::nullopt).processes.size() > processes.size();
}

std::vector<CaseResult> Runner::run_together(Job& job, Goal goal) {
  std::vector<CaseResult> results = run_as_it_is(job, goal);
  take_out_doubtful(job, results, [&](const CaseResult& each) { return stands(job, each, goal); });
  note_tries(job, goal, run_doubtful_alone(job, goal, results), results);
  return results;
}

std::vector<CaseResult> Runner::run(Job& job, Goal goal) {
  std::vector<CaseResult> results = run_as_it_is(job, goal);
  // Then even the first test, which nothing can have harmed, found no GPU.
  const auto is_unavailable = [](auto& each) { return each.verdict == Verdict::unavailable; };
  std::set<CaseKey> agreeing;
  if (shares_processes(job) && !std::all_of(results.begin(), results.end(), is_unavailable))
    agreeing = run_doubtful_alone(job, goal, results);
  note_tries(job, goal, agreeing, results);
  return results;
}

void Runner::note_tries(const Job& job, Goal goal, const std::set<CaseKey>& agreeing,
                        std::vector<CaseResult>& results) {
  if (!job.suite.can_share() || job.given) return;
  std::optional<Leading> leading;  // It may cost a process that lists the tests.
  for (CaseResult& result : results) {
    if (!result.name || result.evidence.absence) continue;
    // `update --from` can record what a run for verdicts has measured.
    if (!takes_new_times(result, goal == Goal::verdict ? Goal::results : goal) &&
        !recorded_setup(job, result).untried)
      continue;
    if (!leading) leading = leading_tests(job, results);
    const std::string* test = owner_among(leading->tests, *result.name);
    const bool is_tried = test != nullptr && (*test == leading->first ||
                                              agreeing.count({*result.name, result.device}) > 0);
    for (Measurement& process : result.evidence.processes) {
      process.setup.tried = is_tried;
      process.setup.untried = !is_tried;
    }
  }
}

std::set<std::string> Runner::find_differing(const Job& job, Goal goal,
                                             const std::vector<CaseResult>& results) {
  const std::set<std::string> tests = tests_of(job);
  std::map<std::string, std::vector<const CaseResult*>> by_test;
  for (const CaseResult& result : results) {
    const std::string* test = owner_among(tests, result.name.value_or(""));
    if (test != nullptr) by_test[*test].push_back(&result);
  }
  const auto is_recorded = [&](const CaseResult* each) { return takes_new_times(*each, goal); };
  for (auto each = by_test.begin(); each != by_test.end();) {
    const std::vector<const CaseResult*>& cases = each->second;
    each = std::any_of(cases.begin(), cases.end(), is_recorded) ? std::next(each)
                                                                : by_test.erase(each);
  }
  if (by_test.empty() || tests.size() < 2) return {};

  const std::optional<os::Lock> reservation = reserve_device(job.suite);
  const Launch launch = make_launch_(job.suite);
  Countdown countdown("tests of " + job.suite.name + " that are tried alone", os::now_us());
  std::set<std::string> differing;
  std::size_t done = 0;
  for (const auto& [test, cases] : by_test) {
    countdown.show(done++, by_test.size());
    const Job own = alone(job, test);
    JobEvidence found;
    found.add_process(launch({0, {test}}),
                      [&](const Measurement& line) { return own.covers(line); });
    const auto differs = [&](const CaseResult* each) {
      return effect_of_sharing(each->evidence, found.of({*each->name, each->device}),
                               card_of(job, each->evidence), job.policy()) != Verdict::pass;
    };
    if (found.cases.size() != cases.size() || std::any_of(cases.begin(), cases.end(), differs))
      differing.insert(test);
  }
  return differing;
}

std::set<CaseKey> Runner::run_doubtful_alone(const Job& job, Goal goal,
                                             std::vector<CaseResult>& results) {
  std::set<CaseKey> agreeing;
  std::map<CaseKey, Evidence> shared;
  const auto take_out = [&](const auto& stays) {
    for (const CaseResult& each : results) {
      if (each.name && !stays(each))
        shared.emplace(CaseKey(*each.name, each.device), each.evidence);
    }
    return take_out_doubtful(job, results, stays);
  };
  std::set<std::string> doubtful =
      take_out([&](const CaseResult& each) { return stands(job, each, goal); });
  if (goal != Goal::verdict) {
    const std::set<std::string> differing = find_differing(job, goal, results);
    doubtful.merge(take_out([&](const CaseResult& each) {
      return owner_among(differing, each.name.value_or("")) == nullptr;
    }));
    for (const CaseResult& each : results) {
      if (each.name && takes_new_times(each, goal)) agreeing.emplace(*each.name, each.device);
    }
  }
  const auto effect_on = [&](const CaseResult& result) {
    const auto before = shared.find({result.name.value_or(""), result.device});
    if (before == shared.end() || before->second.absence || result.evidence.absence)
      return Verdict::inconclusive;
    return effect_of_sharing(before->second, result.evidence, card_of(job, result.evidence),
                             job.policy());
  };
  const auto must_be_isolated = [&](const CaseResult& result, Verdict effect) {
    // A gain that is gone alone would hide a loss. The rest may be noise, and is worth no rewrite.
    return effect == Verdict::faster ||
           ((effect == Verdict::regressed || effect == Verdict::incomparable) &&
            takes_new_times(result, goal));
  };

  Countdown countdown("tests of " + job.suite.name + " that run again alone", os::now_us());
  std::size_t done = 0;
  for (const std::string& test : doubtful) {
    countdown.show(done++, doubtful.size());
    Job own = alone(job, test);
    for (CaseResult& result : run_as_it_is(own, goal)) {
      const Verdict effect = effect_on(result);
      if (effect == Verdict::pass) agreeing.emplace(result.name.value_or(""), result.device);
      if (must_be_isolated(result, effect)) {
        for (Measurement& process : result.evidence.processes) process.setup.isolated = true;
      }
      results.push_back(std::move(result));
    }
  }
  return agreeing;
}

}  // namespace paceline
