#include "judge/code.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "judge/gauges.hpp"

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
  for (const Part part : every<Part>()) {
    const auto having = [&](Digest digest) {
      return static_cast<std::size_t>(std::count_if(
          processes.begin(), processes.end(),
          [&](const Measurement* each) { return each->fingerprint[part] == digest; }));
    };
    if (known[part] != 0 && having(known[part]) == 0 && having(0) < processes.size())
      return Sameness::changed;
    if (known[part] == 0 || having(known[part]) < processes.size()) found = Sameness::unknown;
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
  if (most < 1) return std::nullopt;
  return round_to_digits(*std::min_element(now[counter].begin(), now[counter].end()) / most, 5);
}

KindMatch match_reference(const Case& entry, const Card& card, const Processes& processes) {
  const KindMatch nearest = match_kind(entry, card.canaries_us());
  if (nearest.familiar) return nearest;
  Case same;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < entry.references.size(); ++i) {
    if (compare_code(entry.references[i].fingerprint, processes) != Sameness::same) continue;
    same.references.push_back(entry.references[i]);
    places.push_back(i);
  }
  if (places.empty()) return nearest;
  KindMatch match = match_kind(same, card.canaries_us());
  match.reference = places[match.reference];
  match.doubtful = nearest.doubtful;
  return match;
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

Machine without_kind_or_host(Machine machine) {
  if (machine.is_disturbed()) return machine;
  machine = without_kind(std::move(machine));
  machine.slowdown.host = 1;
  machine.vouched_slowdown.reset();
  return machine;
}

bool may_hide_code(double time_us, const Band& band, const Machine& machine,
                   const CodeChange& change) {
  // On one card the clock wanders up for a while, and more processes settle that.
  const bool is_faster = machine.has(Cause::other_kind) || machine.head_start.gpu > 1 + kClockShift;
  return band.is_gpu_time && is_faster && change.code != Sameness::same &&
         time_us * machine.head_start.gpu > band.limit_us;
}

bool needs_reference_build(const CaseResult& result) {
  if (result.evidence.absence) return false;
  if (!result.kind || result.has_precedent || verdict_by_baseline(result) < Verdict::faster)
    return true;
  // No fingerprint sees the data, and nothing could have failed on a disturbed machine.
  const Finding* time = result.worst(&Finding::is_median);
  if (time != nullptr && (time->proof == Proof::same_code || !result.smallest_slowdown_percent))
    return true;
  // Slower code may pass on a faster card.
  return result.change.code != Sameness::same &&
         (!result.kind->familiar || !result.card.empty() || result.has_head_start);
}

bool pairs_decide(const CaseResult& by_baseline, const CaseResult& by_pairs, const Evidence& a) {
  switch (by_pairs.verdict) {
    case Verdict::regressed:
      return true;
    case Verdict::pass:
    case Verdict::faster:
      return by_baseline.worst([&](const Finding& each) {
        return each.verdict < Verdict::faster && each.against == Against::baseline &&
               !each.is_median() && !kernel_of(each.gauge) &&
               (!each.now || !shows(a.processes.front(), each.gauge));
      }) == nullptr;
    case Verdict::error:  // That the reference build is broken is no fault of this one.
      return by_pairs.evidence.absence && by_pairs.evidence.absence->status == Status::error;
    case Verdict::inconclusive:  // They confirm the doubt about a pass, and lift no failure.
      return !by_baseline.kind ||
             (by_baseline.verdict >= Verdict::faster && is_decided_by_gpu(by_pairs));
    default:
      return by_pairs.verdict == Verdict::incomparable && !by_baseline.kind;
  }
}

bool is_decided_by_gpu(const CaseResult& by_pairs) {
  const Finding* time = by_pairs.finding_on(kGpu);
  return time != nullptr && time->ratio;
}

}  // namespace paceline
