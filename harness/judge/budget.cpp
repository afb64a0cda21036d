#include "judge/budget.hpp"

#include "base/statistics.hpp"

namespace paceline {
namespace {

/// `limit_us(process)` is the most that a process may take.
template <class Limit>
Decision judge_time(const std::vector<Measurement>& processes, const std::vector<Machine>& machines,
                    Sequence sequence, Limit limit_us, Finding& finding) {
  std::vector<Standing> standings;
  std::vector<double> times_us;
  std::vector<double> limits_us;
  for (std::size_t i = 0; i < processes.size(); ++i) {
    const Measurement& process = processes[i];
    const Band band = plain_band(main_metric(process.samples_us), process, limit_us(process));
    const double time_us = main_time_us(process);
    standings.push_back(standing_of(time_us, band, machines[i]));
    if (standings.back() < Standing::excused) continue;
    if (standings.back() == Standing::excused) finding.excuses = excuses_for(band, machines[i]);
    times_us.push_back(time_us);
    limits_us.push_back(band.limit_us);
  }
  finding.now = median(times_us);
  finding.limit = median(limits_us);
  return decide(standings, false, sequence);
}

/// Counts are exact, so one process decides, however disturbed.
Decision judge_count(const std::vector<Measurement>& processes, Finding& finding) {
  for (const Measurement& process : processes) {
    finding.now = read_gauge(process, finding.gauge);
    if (!finding.now) return {Verdict::inconclusive};
    if (finding.now > finding.limit) return {Verdict::regressed};
  }
  return {};
}

}  // namespace

Decision judge_budgets(const std::vector<Measurement>& processes,
                       const std::vector<Machine>& machines, Sequence sequence,
                       CaseResult& result) {
  const TestLimits& stated = processes.front().limits;
  Decision worst;
  const auto take = [&](const Decision& decision, Finding& finding) {
    worst = worse_of(worst, decision);
    finding.verdict = decision.verdict;
    finding.against = Against::budget;
    if (decision.verdict != Verdict::pass) result.add(std::move(finding));
  };
  // A command of the user's may count only the explicit ones.
  const char* waits = processes.front().gauges.has(kWaits) ? kWaits : kSynchronizations;
  const auto none_if = [](bool is_stated) { return is_stated ? Number(0) : Number(); };
  for (const auto& [key, most] : {std::pair{kLaunches, stated.max_launches},
                                  {kAllocations, none_if(stated.no_allocations)},
                                  {waits, none_if(stated.no_synchronization)},
                                  {kPeakBytes, stated.max_memory_bytes}}) {
    if (!most) continue;
    Finding finding{key};
    finding.limit = *most;
    take(judge_count(processes, finding), finding);
  }
  const char* main = key_of(main_metric(processes.front().samples_us));
  if (stated.budget_us) {
    Finding finding{main};
    const auto limit_us = [&](const Measurement&) { return *stated.budget_us; };
    take(judge_time(processes, machines, sequence, limit_us, finding), finding);
  }
  for (std::size_t i = 0; i < stated.at_most.size(); ++i) {
    // Both cases ran on one card, so no baseline's card has a say.
    std::vector<Machine> alone;
    alone.reserve(processes.size());
    for (const Measurement& process : processes) alone.push_back(assess(process, {}));
    Finding finding{main};
    const AtMost& first = finding.at_most.emplace(stated.at_most[i]);
    const auto limit_us = [&](const Measurement& process) {
      const std::vector<AtMost>& own = process.limits.at_most;
      return first.ratio * (i < own.size() ? own[i] : first).other_us;
    };
    take(judge_time(processes, alone, sequence, limit_us, finding), finding);
  }
  return worst;
}

}  // namespace paceline
