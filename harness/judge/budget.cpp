#include "judge/budget.hpp"

#include <functional>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/machine.hpp"

namespace paceline {
namespace {

using Limit = std::function<double(const Measurement&)>;

BudgetFinding judge_time(const std::vector<Measurement>& processes, Sequence sequence,
                         const Limit& limit_us, const std::string& what) {
  std::vector<Standing> standings;
  std::vector<double> times;
  std::vector<double> limits;
  std::string excuse;
  for (const Measurement& process : processes) {
    if (main_time_us(process) <= limit_us(process)) {
      standings.push_back(Standing::inside);
      continue;
    }
    const std::string obstacle = disturbance(process, {});
    standings.push_back(obstacle.empty() ? Standing::far_beyond : Standing::excused);
    if (!obstacle.empty()) excuse = ", but " + obstacle;
    times.push_back(main_time_us(process));
    limits.push_back(limit_us(process));
  }
  BudgetFinding finding{decide(standings, false, sequence), {}};
  if (finding.decision.verdict == Verdict::pass) return finding;
  finding.reason = std::string(name_of(main_metric(processes.front().samples_us))) + " " +
                   format_time(median(times)) + " is over " + what + " (" +
                   format_time(median(limits)) + ")" +
                   (finding.decision.verdict == Verdict::inconclusive ? excuse : "");
  return finding;
}

/// Counts are exact, so one process decides, however disturbed.
BudgetFinding judge_count(const std::vector<Measurement>& processes, Count count, double most,
                          const std::string& option) {
  for (const Measurement& process : processes) {
    const Number& seen = process.counts[count];
    if (!seen) {
      return {{Verdict::inconclusive},
              option + " cannot be checked: nothing counted the " + std::string(name_of(count)) +
                  (process.timer_note.empty() ? "" : ", because " + process.timer_note)};
    }
    if (*seen > most) {
      return {{Verdict::regressed},
              std::string(name_of(count)) + ": " + format_number(*seen, 1) +
                  " in each call, and the test says " + option};
    }
  }
  return {};
}

}  // namespace

std::vector<BudgetFinding> judge_budgets(const std::vector<Measurement>& processes,
                                         Sequence sequence) {
  const Limits& limits = processes.front().limits;
  std::vector<BudgetFinding> findings;
  if (const Number& most = limits.max_launches) {
    findings.push_back(judge_count(processes, Count::launches, *most,
                                   "max_launches(" + format_number(*most, 1) + ")"));
  }
  if (limits.no_allocations)
    findings.push_back(judge_count(processes, Count::allocations, 0, "no_allocations()"));
  if (limits.no_synchronization) {
    findings.push_back(judge_count(processes, Count::synchronizations, 0, "no_synchronization()"));
  }
  if (limits.budget_us) {
    findings.push_back(judge_time(
        processes, sequence, [&](const Measurement&) { return *limits.budget_us; }, "its budget"));
  }
  for (std::size_t i = 0; i < limits.at_most.size(); ++i) {
    const AtMost& stated = limits.at_most[i];
    const auto limit = [&](const Measurement& process) {
      const std::vector<AtMost>& own = process.limits.at_most;
      return stated.ratio * (i < own.size() ? own[i] : stated).other_us;
    };
    findings.push_back(judge_time(processes, sequence, limit,
                                  format_number(stated.ratio) + " times " + stated.other));
  }
  return findings;
}

}  // namespace paceline
