#include "judge/decision.hpp"

#include <algorithm>

namespace paceline {

Decision decide(const std::vector<Standing>& standings, bool several_modes, Sequence sequence) {
  const auto count = [&](Standing standing) {
    return static_cast<std::size_t>(std::count(standings.begin(), standings.end(), standing));
  };
  const std::size_t all = standings.size();
  const std::size_t under = count(Standing::under);
  const std::size_t beyond = count(Standing::beyond) + count(Standing::far_beyond);
  const std::size_t slow = beyond + count(Standing::excused);

  Decision by_majority{Verdict::pass, true, beyond > 0};
  if (2 * under > all) by_majority.verdict = Verdict::faster;
  if (2 * slow > all) by_majority = {2 * beyond > all ? Verdict::regressed : Verdict::inconclusive};
  if (sequence == Sequence::given) return by_majority;

  // Three of seven often lie just past the slowest of seven others by chance, so a narrow excess
  // must also outnumber the processes that passed.
  const bool complete = all >= kProcesses;
  if (count(Standing::far_beyond) >= kConfirmations || 2 * beyond > std::max(all, kProcesses) ||
      (complete && beyond >= kConfirmations && beyond > all - slow)) {
    return {Verdict::regressed};
  }
  const bool plain = !several_modes && slow == 0;
  const bool passes = under == 0 && (count(Standing::near_limit) == 0 || all >= kConfirmations);
  const bool gains = under >= kConfirmations && by_majority.verdict == Verdict::faster;
  by_majority.settled = complete || (plain && (passes || gains));
  return by_majority;
}

}  // namespace paceline
