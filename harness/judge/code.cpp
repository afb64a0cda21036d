#include "judge/code.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"

namespace paceline {
namespace {

/// The machine, as if the card were of the reference's kind.
Machine without_kind(Machine machine) {
  for (const Effect& effect : machine.effects) {
    if (effect.cause >= Cause::other_kind) machine.slowdown.gpu /= effect.factors.gpu;
  }
  return machine;
}

Weighed weigh_more_work(double time_us, double usual_us, const Band& band, const Machine& machine,
                        const CodeChange& change) {
  const Standing plain = standing_of(time_us, band, machine);
  if (time_us <= band.limit_us) {
    const bool may_hide =
        machine.has(Cause::other_kind) && time_us * machine.head_start.gpu > band.limit_us;
    return may_hide ? Weighed{Standing::excused, Proof::hidden_work} : Weighed{plain};
  }
  // With the same code, more work may be a kernel that polls for longer on a slower card.
  const bool has_followed =
      time_us / usual_us - 1 >= kLeastFollowing * (change.work_ratio.value_or(1) - 1);
  if (plain != Standing::excused || change.code != Sameness::changed || !has_followed)
    return {plain};
  const Standing standing = standing_of(time_us, band, without_kind(machine));
  return {standing, standing == plain ? Proof::none : Proof::more_work};
}

}  // namespace

Sameness compare_code(const Fingerprint& known, const Processes& processes) {
  Sameness found = Sameness::same;
  for (const Measurement* process : processes) {
    for (const Part part : every<Part>()) {
      if (known[part] == 0 || process->fingerprint[part] == 0) {
        found = Sameness::unknown;
      } else if (known[part] != process->fingerprint[part]) {
        return Sameness::changed;
      }
    }
  }
  return found;
}

WorkCounter pacing_counter(const WorkCounts& work) {
  const double most = kMostInstructionsPerSector * median(work[WorkCounter::l1_sectors]);
  return median(work[WorkCounter::instructions]) > most ? WorkCounter::instructions
                                                        : WorkCounter::l1_sectors;
}

Number work_ratio(const WorkCounts& known, const WorkCounts& now) {
  const WorkCounter counter = pacing_counter(known);
  if (known[counter].empty() || now[counter].empty()) return std::nullopt;
  const double most = *std::max_element(known[counter].begin(), known[counter].end());
  if (most == 0) return std::nullopt;
  return round_to_digits(*std::min_element(now[counter].begin(), now[counter].end()) / most, 5);
}

CodeChange code_change(const Reference& reference, const Processes& processes) {
  // One process counts the work. Where launches differ between processes, that is a matter of luck.
  const Fingerprint& known = reference.fingerprint;
  const bool varies = known[Part::code] != 0 && known[Part::shape] == 0;
  return {compare_code(known, processes),
          varies ? std::nullopt : work_ratio(reference.work, work_of(processes))};
}

Weighed weigh(double time_us, double usual_us, const Band& band, const Machine& machine,
              const CodeChange& change) {
  const Standing plain = standing_of(time_us, band, machine);
  if (std::isinf(machine.slowdown.gpu)) return {plain};
  if (usual_us * change.work_ratio.value_or(0) > band.limit_us)
    return weigh_more_work(time_us, usual_us, band, machine, change);
  if (change.code != Sameness::same || time_us <= band.limit_us) return {plain};
  // The host's code is in no fingerprint, so what only the host explains stays in doubt.
  if (time_us <= band.limit_us * machine.slowdown.gpu)
    return {Standing::near_limit, Proof::same_code};
  if (machine.has(Cause::other_kind) && time_us <= band.limit_us * (1 + kSlowestKind))
    return {Standing::excused, Proof::beyond_the_card};
  return {plain};
}

bool needs_reference_build(const CaseResult& result) {
  if (result.evidence.absence) return false;
  if (!result.kind || verdict_by_baseline(result) < Verdict::faster) return true;
  // A slower build may pass on a faster machine, or on one that nothing could have failed on.
  const bool is_vouched = result.change.code == Sameness::same;
  return !result.smallest_slowdown_percent ||
         (!is_vouched && (!result.kind->familiar || !result.card.empty() || result.has_head_start));
}

bool pairs_decide(const CaseResult& by_baseline, const CaseResult& by_pairs) {
  if (is_gated(by_pairs.verdict)) return true;
  // That the reference build is broken, or lacks the case, is no fault of this one.
  const std::optional<Absence>& own = by_pairs.evidence.absence;
  if (by_pairs.verdict == Verdict::error) return own && own->status == Status::error;
  const bool is_unclear =
      by_pairs.verdict == Verdict::inconclusive || by_pairs.verdict == Verdict::incomparable;
  return is_unclear && !by_baseline.kind;
}

Verdict verdict_with_reference(const CaseResult& by_baseline, const CaseResult& by_pairs) {
  if (!pairs_decide(by_baseline, by_pairs)) return by_baseline.verdict;
  Verdict verdict = by_pairs.verdict;
  for (const Breach& breach : by_baseline.breaches) verdict = std::min(verdict, breach.verdict);
  return verdict;
}

}  // namespace paceline
