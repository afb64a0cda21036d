#include "judge/decision.hpp"

#include <algorithm>
#include <cmath>

namespace paceline {

Standing standing_of(double time_us, const Band& band, const Machine& machine) {
  const double most_us = excusable_us(band, machine.slowdown);
  if (time_us > most_us) {
    if (time_us > kGrossExcess * most_us && time_us > band.far_us) return Standing::grossly_beyond;
    return time_us > band.far_us ? Standing::far_beyond : Standing::beyond;
  }
  if (time_us > band.limit_us) return Standing::excused;
  if (std::isinf(most_us)) return Standing::inside;  // A disturbed process may pass, and no more.
  if (time_us < hastened_us(band, band.lower_us, machine.head_start)) return Standing::under;
  // A clock wanders up by 2% for a while, and can hide as much.
  const bool may_hide = band.is_gpu_time && time_us * machine.head_start.gpu > band.limit_us;
  return time_us > band.near_us || may_hide ? Standing::near_limit : Standing::inside;
}

std::vector<Effect> excuses_for(const Band& band, const Machine& machine) {
  std::vector<Effect> excuses;
  std::copy_if(
      machine.effects.begin(), machine.effects.end(), std::back_inserter(excuses),
      [&](const Effect& effect) { return excusable_us(band, effect.factors) > band.limit_us; });
  return excuses;
}

Decision decide(const std::vector<Standing>& standings, bool several_modes, Sequence sequence) {
  const auto at_least = [&](Standing least) {
    return static_cast<std::size_t>(std::count_if(standings.begin(), standings.end(),
                                                  [&](Standing each) { return each >= least; }));
  };
  const std::size_t all = standings.size();
  const std::size_t under = all - at_least(Standing::inside);
  const std::size_t slow = at_least(Standing::excused);
  const std::size_t beyond = at_least(Standing::beyond);
  const bool complete = all >= kProcesses;

  // Three of seven often lie just past the slowest of seven others by chance, so a narrow excess
  // must also outnumber the processes that passed.
  const std::size_t of = std::max(all, kProcesses);
  if (at_least(Standing::far_beyond) * kProcesses >= kConfirmations * of || 2 * beyond > of ||
      (complete && beyond >= kConfirmations && beyond > all - slow)) {
    return {Verdict::regressed};
  }
  Decision decision{Verdict::pass, true, beyond > 0};
  if (2 * under > all) decision.verdict = Verdict::faster;
  if (2 * slow > all) decision = {2 * beyond > all ? Verdict::regressed : Verdict::inconclusive};
  if (sequence == Sequence::given) {
    // One of seven may be an outlier.
    const bool is_open = at_least(Standing::grossly_beyond) > (complete ? 1 : 0) || 2 * slow == all;
    if (is_open && decision.verdict != Verdict::regressed) decision = {Verdict::inconclusive};
    return decision;
  }
  const bool passes = under == 0 && (at_least(Standing::near_limit) == 0 || all >= kConfirmations);
  const bool gains = under >= kConfirmations && decision.verdict == Verdict::faster;
  decision.settled = complete || (!several_modes && slow == 0 && (passes || gains));
  return decision;
}

Decision decide_gauge(const std::vector<Standing>& standings, std::size_t processes, bool is_exact,
                      Sequence sequence) {
  const auto count = [&](Standing standing) {
    return static_cast<std::size_t>(std::count(standings.begin(), standings.end(), standing));
  };
  const std::size_t all = standings.size();
  const std::size_t inside = count(Standing::inside);
  const std::size_t beyond = count(Standing::beyond);
  const bool is_given = sequence == Sequence::given;
  const bool complete = processes >= kProcesses || is_given;
  if (inside * kProcesses > all || all == 0)  // More than a stray one.
    return {Verdict::pass, complete || inside == all || inside > 1, beyond > 0};
  const std::size_t fewest = is_exact ? 1 : kConfirmations;
  const std::size_t enough = is_given ? std::clamp(processes, fewest, kQuorum) : kQuorum;
  if (2 * beyond > all && (beyond >= enough || !complete))
    return {Verdict::regressed, beyond >= enough};
  if (all < std::min(processes, kConfirmations)) return {Verdict::pass, complete, beyond > 0};
  return {Verdict::inconclusive, complete};
}

Decision worse_of(const Decision& a, const Decision& b) {
  const auto is_proven = [](const Decision& each) {
    return each.verdict == Verdict::regressed && each.settled;
  };
  return {std::min(a.verdict, b.verdict), is_proven(a) || is_proven(b) || (a.settled && b.settled),
          a.unstable || b.unstable};
}

}  // namespace paceline
