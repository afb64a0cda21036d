#include "run/runner.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "baseline/record.hpp"
#include "baseline/rename.hpp"
#include "judge/judge.hpp"
#include "run/gpus.hpp"
#include "run/kernel_check.hpp"
#include "run/launch.hpp"
#include "run/sharing.hpp"
#include "run/unjudged.hpp"

namespace paceline {
namespace {

CaseResult with_reference(CaseResult result, const Entry* entry) {
  if (result.kind) result.reference = entry->references[result.kind->reference];
  if (result.verdict == Verdict::missing)
    result.reference = entry->references[match_kind(*entry, {}).reference];
  return result;
}

void name_case(CaseResult& result, const Suite& suite, const CaseKey& key) {
  result.suite = suite.name;
  result.variant = suite.variant;
  result.name = key.name;
  result.device = key.device;
  if (result.kind || result.verdict == Verdict::missing || !result.moved_from.empty())
    result.baseline_file = suite.baselines / baseline_path(key.device, suite.variant, suite.name);
}

void note_moves(std::vector<CaseResult>& results, const Suite& suite, Baselines& baselines) {
  std::set<std::string> stayed;
  for (const CaseResult& result : results) {
    if (result.kind && !may_have_moved(result)) stayed.insert(*result.name);
  }
  for (CaseResult& result : results) {
    if (!may_have_moved(result)) continue;
    result.moved_from =
        former_place(baselines.of(suite, result.device), *result.name, result.sweep, stayed);
    name_case(result, suite, {*result.name, result.device});
  }
}

/// Whether the work counters could change the verdict on `gpu`, or explain it.
bool is_in_doubt(const CaseResult& result) {
  if (!result.reference || empty(result.reference->work)) return false;
  const auto is_slow = [](const Comparison& each) {
    return each.metric == Metric::gpu && each.now_us > each.limit_us;
  };
  return std::any_of(result.comparisons.begin(), result.comparisons.end(), is_slow) ||
         (!result.kind->familiar && result.change.code != Sameness::same);
}

std::optional<Task> wants_more(const CaseResult& result, const Evidence& evidence, Goal goal) {
  if (evidence.absence || (goal == Goal::only_new && result.kind)) return std::nullopt;
  if (!result.settled) return Task::time;
  const Need need = goal == Goal::verdict ? Need::nothing : need_of(result, evidence);
  const bool is_renewed = need == Need::fingerprint && goal != Goal::refresh;
  const bool will_record = goal == Goal::refresh || records_times(need);
  if (is_renewed ? evidence.processes.size() < kConfirmations
                 : will_record && needs_more_to_record(evidence.processes))
    return Task::time;
  if (will_record || goal == Goal::update || is_in_doubt(result)) return Task::count_work;
  return std::nullopt;
}

/// Whether a result from shared processes is as good as one from its own.
bool stands(const CaseResult& result, Goal goal) {
  if (!is_good_news(result.verdict)) return false;
  if (goal == Goal::verdict || (goal != Goal::refresh && !records_times(need_of(result))))
    return true;
  // A test's own counter may hold what earlier tests did, and a baseline would then allow that.
  const std::vector<Measurement>& processes = result.evidence.processes;
  return processes.front().gauges.counters.empty() &&
         2 * select_fit(processes, std::nullopt).processes.size() > processes.size();
}

}  // namespace

MakeLaunch real_processes(const Path& scratch) {
  return [scratch](const Suite& suite) {
    return [launcher = std::make_shared<Launcher>(suite, scratch)](const Order& order) {
      return launcher->measure(order);
    };
  };
}

CaseResult fault_of(const Suite& suite, Absence fault) {
  const Evidence evidence{{}, std::move(fault)};
  CaseResult result = judge(evidence, nullptr, {}, {});
  result.evidence = evidence;
  result.suite = suite.name;
  result.variant = suite.variant;
  return result;
}

const Card& Runner::card_of(const Job& job, const Evidence& evidence) {
  return (job.given ? *job.given->cards : cards_).of(evidence);
}

CaseResult Runner::judge_case(const Job& job, const CaseKey& key, Evidence& evidence) {
  const Entry* entry = nullptr;
  try {
    entry = baselines_.entry(job.suite, key);
  } catch (const Error& error) {
    evidence.add(Absence{Status::error, error.what()});
  }
  return with_reference(judge(evidence, entry, card_of(job, evidence), job.policy()), entry);
}

CaseResult Runner::rejudge(const Job& job, CaseResult result, const Entry* entry) {
  const Evidence& evidence = result.evidence;
  CaseResult anew =
      with_reference(judge(evidence, entry, card_of(job, evidence), job.policy()), entry);
  name_case(anew, job.suite, {result.name.value_or(""), result.device});
  if (may_have_moved(anew)) anew.moved_from = result.moved_from;
  anew.evidence = std::move(result.evidence);
  return anew;
}

std::vector<CaseResult> Runner::run_together(Job& job, Goal goal) {
  std::vector<CaseResult> results = run_as_it_is(job, goal);
  note_moves(results, job.suite, baselines_);
  take_out_doubtful(job, results, [&](const CaseResult& each) { return stands(each, goal); });
  return results;
}

std::vector<CaseResult> Runner::run(Job& job, Goal goal) {
  if (job.suite.is_kernel_check) {
    baselines_.store(job.suite.baselines);  // A wrong revision is the run's fault, not this job's.
    try {
      return check_kernels(job, baselines_);
    } catch (const Error& error) {
      return {fault_of(job.suite, {Status::error, error.what()})};
    }
  }
  std::vector<CaseResult> results = run_as_it_is(job, goal);
  // Then even the first test, which nothing can have harmed, found no GPU.
  const auto is_unavailable = [](auto& each) { return each.verdict == Verdict::unavailable; };
  if (shares_processes(job) && !std::all_of(results.begin(), results.end(), is_unavailable))
    run_doubtful_alone(job, goal, results);
  note_moves(results, job.suite, baselines_);
  return results;
}

void Runner::run_doubtful_alone(const Job& job, Goal goal, std::vector<CaseResult>& results) {
  const std::set<std::string> doubtful =
      take_out_doubtful(job, results, [&](const CaseResult& each) { return stands(each, goal); });
  Countdown countdown("tests of " + job.suite.name + " that run again alone", os::now_us());
  std::size_t done = 0;
  for (const std::string& test : doubtful) {
    Job own = alone(job, test);
    for (CaseResult& result : run_as_it_is(own, goal)) results.push_back(std::move(result));
    countdown.show(++done, doubtful.size());
  }
}

std::vector<CaseResult> Runner::run_as_it_is(Job& job, Goal goal) {
  baselines_.store(job.suite.baselines);  // A wrong revision fails before anything is measured.
  Side side{job, {}, job.given ? std::move(job.given->evidence) : JobEvidence()};
  JobEvidence& evidence = side.evidence;
  std::map<CaseKey, CaseResult> judged;
  if (!job.given) {
    const std::optional<os::Lock> reservation = reserve_device(job.suite);
    side.launch = [&, launch = make_launch_(job.suite)](Order order) {
      const bool is_first = evidence.cases.empty();
      if (is_first && goal != Goal::verdict) order.repeats = kProcesses;
      Output output = launch(order);
      if (order.task == Task::time) cards_.observe(all_of(output.lines));
      if (is_first) {
        for (const std::string& test : output.unreached) job.tests.erase(test);
      }
      return output;
    };
    // Rounds past the seventh replace disturbed processes, with the same seven buffer layouts.
    confirm({&side}, kProcesses, [&](const CaseKey& key) {
      Evidence& own = evidence.cases[key];
      const CaseResult& result = judged[key] = judge_case(job, key, own);
      const bool runs_again =
          shares_processes(job) && result.settled && !is_good_news(result.verdict);
      return runs_again ? std::nullopt : wants_more(result, own, goal);
    });
    for (const std::string& device : evidence.devices.names()) devices_.add(device);
  }
  if (!job.given || !job.given->is_complete) add_unjudged(evidence, job, devices_, baselines_);

  std::vector<CaseResult> results;
  results.reserve(evidence.cases.size() + 1);
  if (evidence.fault) results.push_back(fault_of(job.suite, *evidence.fault));
  for (auto& [key, own] : evidence.cases) {
    auto known = judged.extract(key);
    CaseResult& result = results.emplace_back(known && !own.absence ? std::move(known.mapped())
                                                                    : judge_case(job, key, own));
    name_case(result, job.suite, key);
    result.evidence = std::move(own);
  }
  return results;
}

}  // namespace paceline
