#include "baseline/consent.hpp"

#include "baseline/groups.hpp"
#include "baseline/trace_record.hpp"
#include "judge/code.hpp"

namespace paceline {
namespace {

Need need_of_doubt(const CaseResult& result) {
  const Finding* by_kind = result.worst([](const Finding& each) {
    return each.verdict == Verdict::inconclusive && each.kind_explains;
  });
  if (by_kind != nullptr) {
    const bool is_set_higher = by_kind->proof == Proof::head_start && result.kind->familiar;
    return is_set_higher ? Need::refresh : Need::slower_kind;
  }
  return Need::better_machine;
}

bool lacks_evidence(const CaseResult& result, const Processes& processes) {
  const Reference& reference = *result.reference;
  // No time says what another compiler did to a kernel, so its figures name their own.
  const std::string& toolkit = processes.front()->software.toolkit;
  return is_other_code(result.change) || result.is_sweep_new || !result.moved_from.empty() ||
         (empty(reference.fingerprint) && !empty(fingerprint_of(processes))) ||
         (empty(reference.work) && !empty(work_of(processes))) ||
         (is_kernel(reference.values) && !toolkit.empty() &&
          reference.origin.software.toolkit != toolkit);
}

}  // namespace

Need need_of(const CaseResult& result, const Evidence& evidence) {
  if (const std::optional<Absence>& absence = evidence.absence) {
    const bool is_gone = result.verdict == Verdict::missing && absence->skip != Skip::not_run;
    return is_gone ? Need::removal : Need::nothing;
  }
  if (evidence.processes.empty()) return Need::nothing;
  if (result.is_paired) {
    if (result.verdict == Verdict::regressed) return Need::slower;
    return result.verdict == Verdict::inconclusive ? Need::better_machine : Need::nothing;
  }
  if (is_traced(evidence.processes.front().setup)) return need_of_trace(result, evidence.processes);
  if (!result.reference) return Need::first_baseline;
  // A budget is the test's own and no baseline changes it, so it does not count.
  const Verdict compared = verdict_by_baseline(result);
  if (compared <= Verdict::incomparable) return Need::slower;
  const auto is_doubt = [](const Finding& each) {
    return each.verdict == Verdict::inconclusive && each.now && each.against == Against::baseline;
  };
  if (result.worst(is_doubt) != nullptr) return need_of_doubt(result);

  const Processes processes = all_of(evidence.processes);
  const Moves moves = moves_of(result, processes);
  if (compared == Verdict::inconclusive)
    return moves.held.empty() ? Need::better_machine : Need::raised;
  if (!result.kind->familiar) return Need::kind;
  if (!moves.free.empty()) return compared == Verdict::faster ? Need::gain : Need::gauges;
  if (!moves.held.empty()) return Need::raised;
  return lacks_evidence(result, processes) ? Need::evidence : Need::nothing;
}

}  // namespace paceline
