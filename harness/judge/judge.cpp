#include "judge/judge.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/budget.hpp"
#include "judge/code.hpp"
#include "judge/gauges.hpp"
#include "judge/kernel_times.hpp"
#include "judge/trace.hpp"
#include "judge/usage.hpp"

namespace paceline {
namespace {

Verdict verdict_on(const Absence& absence, const Case* entry) {
  if (absence.status == Status::skipped)
    return entry == nullptr ? Verdict::skipped : Verdict::missing;
  return absence.status == Status::error ? Verdict::error : Verdict::unavailable;
}

bool is_comparable(const CaseResult& result) {
  return !result.mismatch || result.mismatch->is_of_gauges();
}

/// Takes the case's time from its undisturbed processes, if it has any.
void take_time(const std::vector<Measurement>& processes, const std::vector<Machine>& machines,
               CaseResult& result) {
  std::vector<double> times_us;
  for (const bool even_disturbed : {false, true}) {
    for (std::size_t i = 0; i < processes.size(); ++i) {
      const Band band = plain_band(main_metric(processes[i].samples_us), processes[i], 1);
      if (!even_disturbed && std::isinf(excusable_us(band, machines[i].slowdown))) continue;
      times_us.push_back(main_time_us(processes[i]));
      result.witnesses.push_back(i);
    }
    if (!times_us.empty()) break;
  }
  if (has_times(processes.front())) result.time_us = median(times_us);
}

/// What holds for the card in every case, for the report to say once.
std::vector<Effect> effects_of_card(const Machine& machine) {
  // A lower clock slows the canaries too.
  const bool is_clocked_down =
      machine.has(Cause::clock_drop) || (machine.is_degraded && machine.has(Cause::slow_clock));
  std::vector<Effect> effects;
  std::copy_if(machine.effects.begin(), machine.effects.end(), std::back_inserter(effects),
               [&](const Effect& effect) {
                 return effect.cause == Cause::power_limit ||
                        (effect.cause == Cause::other_kind && !is_clocked_down);
               });
  return effects;
}

/// Whether it matters that the kind is still in doubt: the report would call the card another kind,
/// or a case would fail for no more than another kind could explain.
bool kind_matters(const CaseResult& result) {
  const Finding* worst = result.worst(&Finding::is_median);
  return result.kind->doubtful &&
         (!result.kind->familiar || (worst != nullptr && worst->verdict == Verdict::regressed &&
                                     worst->now < worst->limit * (1 + kMostKindReach)));
}

/// The gauges of `known` that the process's test now ignores, or no longer asks for.
std::vector<std::string> dropped_gauges(const Values& known, const Measurement& process) {
  std::vector<std::string> dropped;
  for (const auto& each : known) {
    const std::string& key = each.first;
    const bool is_asked_for = key == kFirstCall || counter_of(key) ||
                              (key == kDefaultStream && process.gauges.has(kWaits));
    if (is_ignored(process, key) || (is_asked_for && !process.gauges.has(key)))
      dropped.push_back(key);
  }
  return dropped;
}

/// Whether a mismatch is of this machine or this build, as in a debug build or without CUPTI. The
/// same code would match elsewhere, so there is nothing to record.
bool is_of_circumstance(Aspect aspect, const Measurement& process) {
  if (aspect == Aspect::optimized) return process.setup.build_type.empty();
  // A body that launches from the device is timed by events too, but CUPTI counts its operations.
  if (aspect == Aspect::timer)
    return !process.timer_note.empty() && !process.gauges.has(kOperations);
  return aspect == Aspect::build_type || aspect == Aspect::sm_count;
}

Decision judge_by(const Reference& reference, const std::vector<Measurement>& processes,
                  const std::vector<Machine>& machines, const Policy& policy, CaseResult& result) {
  if (is_kernel(reference.values) && !has_times(reference.values))
    return {judge_usage(reference, usage_of(values_of(all_of(processes))), result)};
  const Limits bounds = limits(reference);
  result.change = code_change(reference, all_of(processes));
  const Decision by_times = judge_metrics(processes, machines, reference, bounds, policy, result);
  Decision decision =
      worse_of(by_times, judge_gauges(processes, machines, reference, bounds, policy, result));
  const Machine& machine = machines[result.witnesses.front()];
  result.card = effects_of_card(machine);
  result.has_head_start = machine.head_start.gpu > 1 + kClockNoise;
  if (kind_matters(result) && processes.size() < kProcesses) decision.settled = false;
  // Other code may be slow in only some buffer layouts. So many meet any three of the seven.
  const bool is_green = decision.verdict >= Verdict::faster && policy.sequence != Sequence::given;
  if (is_green && result.change.code == Sameness::changed && processes.size() < kQuorum)
    decision.settled = false;
  const auto has_risen = [](const Finding& each) {
    return !each.is_median() && each.slow_processes > 0;
  };
  if (decision.verdict == Verdict::faster && result.worst(has_risen) != nullptr)
    decision.verdict = Verdict::pass;
  return with_dropped_gauges(decision, result);
}

}  // namespace

std::optional<Mismatch> find_mismatch(const Setup& known, const Values& values,
                                      const Measurement& process,
                                      std::vector<std::string> dropped) {
  const Setup& now = process.setup;
  const auto cache_of = [](const Setup& setup) { return setup.cache == "warm" ? "" : setup.cache; };
  const auto lacks = [&](const char* key) { return values.has(key) && !read_gauge(process, key); };
  const bool has_other_metrics = lacks(key_of(main_metric(values))) || lacks(kOverhead) ||
                                 has_times(values) != has_times(process);
  for (const std::string& key : dropped_gauges(values, process)) add_once(dropped, key);
  std::vector<Aspect> aspects;
  for (const auto& [aspect, differs] :
       {std::pair{Aspect::sweep, contradict(known.sweep, now.sweep)},
        {Aspect::timer, known.timer != now.timer},
        {Aspect::cache, cache_of(known) != cache_of(now)},
        {Aspect::sampling, known.sustained != now.sustained},
        {Aspect::bytes, known.bytes != now.bytes},
        {Aspect::flops, known.flops != now.flops},
        {Aspect::build_type, !known.build_type.empty() && !now.build_type.empty() &&
                                 lower_case(known.build_type) != lower_case(now.build_type)},
        {Aspect::sm_count, known.sm_count && now.sm_count && known.sm_count != now.sm_count},
        {Aspect::statistic,
         !known.statistic.empty() && !now.statistic.empty() && known.statistic != now.statistic},
        {Aspect::optimized, process.unoptimized},
        {Aspect::metrics, has_other_metrics},
        {Aspect::gauges, !dropped.empty()}}) {
    if (differs) aspects.push_back(aspect);
  }
  if (aspects.empty()) return std::nullopt;
  const bool is_by_edit = std::none_of(aspects.begin(), aspects.end(), [&](Aspect each) {
    return is_of_circumstance(each, process);
  });
  return Mismatch{std::move(aspects), known,          now,       process.timer_note,
                  std::move(dropped), process.limits, is_by_edit};
}

Decision with_dropped_gauges(Decision decision, CaseResult& result) {
  if (!result.mismatch) return decision;
  if (decision.verdict == Verdict::regressed) {
    result.mismatch.reset();
    return decision;
  }
  result.findings.clear();
  return {Verdict::incomparable, decision.settled};
}

CaseResult judge(const Evidence& evidence, const Case* entry, const Card& card,
                 const Policy& policy) {
  CaseResult result;
  result.sweep = sweep_of(evidence);
  if (evidence.absence) {
    result.verdict = verdict_on(*evidence.absence, entry);
    if (result.verdict != Verdict::missing) return result;
    result.sweep = entry->setup.sweep;
    result.is_by_edit = evidence.absence->skip == Skip::by_edit;
    return result;
  }
  const std::vector<Measurement>& processes = evidence.processes;
  if (is_traced(processes.front().setup)) return judge_trace(evidence, entry, policy);
  const Reference* reference = nullptr;
  Expectation expected;
  if (entry != nullptr) {
    result.kind = match_reference(*entry, card, all_of(processes));
    reference = &entry->references[result.kind->reference];
    result.is_sweep_new = !(completed(entry->setup.sweep, result.sweep) == entry->setup.sweep);
    // Padding may hold anything. It is the cause if the processes differ, or the GPU did the same.
    Setup known = entry->setup;
    if (!contradict(known.sweep, result.sweep) ||
        compare_code(reference->fingerprint, all_of(processes)) == Sameness::same)
      known.sweep.state.clear();
    for (const Measurement& process : processes) {
      if (!is_comparable(result)) break;
      if (auto found = find_mismatch(known, reference->values, process,
                                     replaced_by_ignored(process, *reference)))
        result.mismatch = std::move(found);
    }
    if (is_comparable(result)) {
      expected = expectation_from(*reference, *result.kind, card, policy.tolerance_percent);
      expected.witnesses = &card.witnesses;
    }
  }
  std::vector<Machine> machines;
  machines.reserve(processes.size());
  for (const Measurement& process : processes) machines.push_back(assess(process, expected));
  take_time(processes, machines, result);

  Decision decision{reference == nullptr ? Verdict::new_case : Verdict::incomparable};
  if (reference != nullptr && is_comparable(result))
    decision = judge_by(*reference, processes, machines, policy, result);
  result.has_precedent = entry != nullptr && entry->is_precedent;
  if (result.has_precedent && decision.verdict != Verdict::regressed)
    decision.verdict = Verdict::new_case;
  decision = worse_of(decision, judge_budgets(processes, machines, policy.sequence, result));
  result.verdict = decision.verdict;
  result.is_by_edit = result.verdict == Verdict::incomparable && result.mismatch->is_by_edit;
  // The command that settles it needs enough processes to record.
  result.settled = decision.settled && (!result.is_by_edit || processes.size() >= kConfirmations ||
                                        policy.sequence == Sequence::given);
  result.unstable = decision.unstable;
  return result;
}

}  // namespace paceline
