#include "run/runner.hpp"

#include <algorithm>
#include <cstdint>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "baseline/record.hpp"
#include "baseline/trace_record.hpp"
#include "judge/judge.hpp"
#include "judge/trace.hpp"
#include "run/gpus.hpp"
#include "run/kernel_check.hpp"
#include "run/launch.hpp"
#include "run/sharing.hpp"
#include "run/trace_job.hpp"
#include "run/unjudged.hpp"

namespace paceline {
namespace {

void name_case(CaseResult& result, const Suite& suite, const CaseKey& key) {
  result.suite = suite.name;
  result.variant = suite.variant;
  result.name = key.name;
  result.device = key.device;
  if (result.reference) result.baseline_file = suite.baselines / file_of(suite, key.device);
}

/// Whether the work counters could change the verdict on `gpu`, or explain it.
bool is_in_doubt(const CaseResult& result) {
  if (!result.reference || empty(result.reference->work)) return false;
  const Finding* gpu = result.finding_on(kGpu);
  return (gpu != nullptr && gpu->now > gpu->limit) ||
         (!result.kind->familiar && result.change.code != Sameness::same);
}

std::optional<Task> wants_more(const CaseResult& result, const Evidence& evidence, Goal goal) {
  if (evidence.absence || (goal == Goal::only_new && result.kind && !result.has_precedent))
    return std::nullopt;
  if (!result.settled) return Task::time;
  const Need need = goal == Goal::verdict ? Need::nothing : need_of(result, evidence);
  const bool is_renewed = need == Need::evidence && goal != Goal::refresh;
  const bool will_record = goal == Goal::refresh || records_times(need);
  if (is_traced(evidence.processes.front().setup)) {
    // A second run starts the framework anew, which is too much for a green check to pay for times.
    const bool is_as_it_was = goal == Goal::results && result.verdict == Verdict::pass;
    return will_record && !is_as_it_was && needs_another_run(evidence.processes)
               ? std::optional(Task::time)
               : std::nullopt;
  }
  if (is_renewed ? evidence.processes.size() < kConfirmations
                 : will_record && needs_more_to_record(evidence.processes))
    return Task::time;
  if (will_record || goal == Goal::update || is_in_doubt(result)) return Task::count_work;
  return std::nullopt;
}

/// How many tests an update may try alone. What it records has more than one process.
std::size_t most_tries(const JobEvidence& evidence, const Order& order) {
  if (evidence.cases.empty()) return SIZE_MAX;
  const auto repeated = std::count_if(evidence.cases.begin(), evidence.cases.end(),
                                      [](auto& each) { return each.second.processes.size() > 1; });
  return std::max(static_cast<std::size_t>(repeated),
                  order.task == Task::time ? order.wanted.size() : 0);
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
  const Case* entry = nullptr;
  try {
    entry = baselines_.held_to(job.suite, key, evidence);
  } catch (const Error& error) {
    evidence.add(Absence{Status::error, error.what()});
  }
  CaseResult result = judge(evidence, entry, card_of(job, evidence), job.policy());
  if (result.kind) {
    result.reference = entry->references[result.kind->reference];
    result.moved_from = entry->stored_as;
  } else if (result.verdict == Verdict::missing || (job.suite.is_trace && entry != nullptr)) {
    result.reference = entry->references[match_kind(*entry, {}).reference];
  }
  return result;
}

CaseResult Runner::rejudge(const Job& job, CaseResult result) {
  const CaseKey key(result.name.value_or(""), result.device);
  CaseResult anew = judge_case(job, key, result.evidence);
  name_case(anew, job.suite, key);
  anew.is_traced = result.is_traced;
  anew.evidence = std::move(result.evidence);
  return anew;
}

void Runner::prepare_given(Job& job) {
  JobEvidence& evidence = job.given.value().evidence;
  if (job.suite.is_kernel_check) {
    evidence = measure_kernels(job, baselines_);
    return add_unjudged(evidence, job, {}, baselines_);
  }
  for (const auto& [key, own] : evidence.cases) {
    if (!own.processes.empty()) values_.add(job.suite, key, sweep_of(own));
  }
  values_.follow(job.suite, {}, baselines_);
  job.given->cards->hear(job.suite, all_of(std::exchange(job.given->lines, {})), baselines_);
}

void Runner::measure(Side& side, Job& job, Goal goal, std::map<CaseKey, CaseResult>& judged) {
  JobEvidence& evidence = side.evidence;
  const std::optional<os::Lock> reservation = reserve_device(job.suite);
  side.launch = [&, launch = make_launch_(job.suite)](Order order) {
    const bool is_first = evidence.cases.empty();
    if (goal != Goal::verdict) {
      // With the process that counts the work.
      if (order.task == Task::time) order.sequel.repeats += is_first ? kProcesses : 1;
      if (shares_processes(job)) order.sequel.tries = most_tries(evidence, order);
    }
    Output output = launch(order);
    if (order.task == Task::time) {
      const Processes lines = all_of(output.lines);
      cards_.observe(lines);
      cards_.hear(job.suite, lines, baselines_);
    }
    if (!is_first) return output;
    for (const std::string& test : output.unreached) job.tests.erase(test);
    for (const Measurement& line : output.lines)
      values_.add(job.suite, {line.name, line.device.name}, line.setup.sweep);
    values_.follow(job.suite, job.tests, baselines_);
    return output;
  };
  // Rounds past the seventh replace disturbed processes, with the same seven buffer layouts.
  confirm({&side}, kProcesses, [&](const CaseKey& key) {
    Evidence& own = evidence.cases[key];
    CaseResult& result = judged[key] = judge_case(job, key, own);
    name_case(result, job.suite, key);
    const bool runs_again =
        shares_processes(job) &&
        (is_judged_alone(job, result) || (result.settled && !is_good_news(result.verdict)));
    return runs_again ? std::nullopt : wants_more(result, own, goal);
  });
  for (const std::string& device : evidence.devices.names()) devices_.add(device);
}

JobEvidence Runner::trace(Job& job, Goal goal) {
  JobEvidence traced = trace_tests(job, baselines_, [&](JobEvidence& evidence) {
    job.suite_times = sum_kernel_times(job, evidence, baselines_);
    std::vector<CaseKey> keys;
    for (auto& [key, own] : evidence.cases) {
      if (job.covers(key) && wants_more(judge_case(job, key, own), own, goal)) keys.push_back(key);
    }
    return keys;
  });
  for (const std::string& device : traced.devices.names()) devices_.add(device);
  return traced;
}

std::vector<CaseResult> Runner::run_as_it_is(Job& job, Goal goal) {
  baselines_.store(job.suite.baselines);  // A wrong revision fails before anything is measured.
  Side side{job, {}, job.given ? std::move(job.given->evidence) : JobEvidence()};
  JobEvidence& evidence = side.evidence;
  std::map<CaseKey, CaseResult> judged;
  if (!job.given && job.suite.is_kernel_check) evidence = measure_kernels(job, baselines_);
  if (!job.given && job.suite.is_trace) evidence = trace(job, goal);
  if (!job.given && !job.suite.is_kernel_check && !job.suite.is_trace)
    measure(side, job, goal, judged);
  if (job.suite.is_trace) job.suite_times = sum_kernel_times(job, evidence, baselines_);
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
  if (job.suite.is_trace) excuse_comings_and_goings(results);
  return results;
}

}  // namespace paceline
