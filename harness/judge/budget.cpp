#include "judge/budget.hpp"

#include "base/statistics.hpp"

namespace paceline {
namespace {

/// `limit_us(process)` is the most that a process may take.
template <class Limit>
Decision judge_time(const std::vector<Measurement>& processes, const std::vector<Machine>& machines,
                    Sequence sequence, Limit limit_us, Breach& breach) {
  std::vector<Standing> standings;
  std::vector<double> times_us;
  std::vector<double> limits_us;
  for (std::size_t i = 0; i < processes.size(); ++i) {
    const Measurement& process = processes[i];
    const Band band = plain_band(main_metric(process.samples_us), process, limit_us(process));
    const double time_us = main_time_us(process);
    standings.push_back(standing_of(time_us, band, machines[i]));
    if (standings.back() < Standing::excused) continue;
    if (standings.back() == Standing::excused) breach.excuses = excuses_for(band, machines[i]);
    times_us.push_back(time_us);
    limits_us.push_back(band.limit_us);
  }
  breach.seen = median(times_us);
  breach.allowed = median(limits_us);
  return decide(standings, false, sequence);
}

/// Counts are exact, so one process decides, however disturbed.
template <class Get>
Decision judge_count(const std::vector<Measurement>& processes, Get get, Breach& breach) {
  for (const Measurement& process : processes) {
    breach.seen = get(process);
    if (!breach.seen) return {Verdict::inconclusive};
    if (*breach.seen > breach.allowed) return {Verdict::regressed};
  }
  return {};
}

}  // namespace

Decision judge_budgets(const std::vector<Measurement>& processes,
                       const std::vector<Machine>& machines, Sequence sequence,
                       std::vector<Breach>& breaches) {
  const TestLimits& stated = processes.front().limits;
  Decision worst;
  const auto hold = [&](Budget budget, auto judge_budget) {
    Breach breach;
    breach.budget = budget;
    const Decision decision = judge_budget(breach);
    worst = worse_of(worst, decision);
    breach.verdict = decision.verdict;
    if (decision.verdict != Verdict::pass) breaches.push_back(std::move(breach));
  };
  const auto hold_count = [&](Budget budget, Count count, double most) {
    hold(budget, [&](Breach& breach) {
      breach.allowed = most;
      return judge_count(
          processes, [&](auto& process) { return process.counts[count]; }, breach);
    });
  };
  if (stated.max_launches) hold_count(Budget::max_launches, Count::launches, *stated.max_launches);
  if (stated.no_allocations) hold_count(Budget::no_allocations, Count::allocations, 0);
  if (stated.no_synchronization) hold_count(Budget::no_synchronization, Count::synchronizations, 0);
  if (stated.max_memory_bytes) {
    hold(Budget::max_memory, [&](Breach& breach) {
      breach.allowed = *stated.max_memory_bytes;
      return judge_count(
          processes, [](auto& process) { return process.gauges[Gauge::peak_bytes]; }, breach);
    });
  }
  if (stated.budget_us) {
    hold(Budget::time, [&](Breach& breach) {
      const auto limit_us = [&](const Measurement&) { return *stated.budget_us; };
      return judge_time(processes, machines, sequence, limit_us, breach);
    });
  }
  for (std::size_t i = 0; i < stated.at_most.size(); ++i) {
    hold(Budget::at_most, [&](Breach& breach) {
      // Both cases ran on one card, so no baseline's card has a say.
      std::vector<Machine> alone;
      alone.reserve(processes.size());
      for (const Measurement& process : processes) alone.push_back(assess(process, {}));
      breach.stated = stated.at_most[i];
      const auto limit_us = [&](const Measurement& process) {
        const std::vector<AtMost>& own = process.limits.at_most;
        return breach.stated.ratio * (i < own.size() ? own[i] : breach.stated).other_us;
      };
      return judge_time(processes, alone, sequence, limit_us, breach);
    });
  }
  return worst;
}

}  // namespace paceline
