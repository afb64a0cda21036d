#include "judge/usage.hpp"

#include <algorithm>
#include <cmath>

#include "judge/occupancy.hpp"

namespace paceline {
namespace {

/// The most of one figure, between what `usage` has and `too_much`, that keeps so many warps.
double most_that_keeps(const std::string& architecture, Usage usage, double Usage::*figure,
                       double too_much, double warps) {
  double fits = usage.*figure;
  for (int halvings = 0; halvings < 64 && too_much - fits > 1; ++halvings) {
    usage.*figure = std::floor((fits + too_much) / 2);
    (resident_warps(architecture, usage) >= warps ? fits : too_much) = usage.*figure;
  }
  return fits;
}

/// What a kernel has too much of; nothing if it is no worse than it was.
std::vector<Finding> excesses(const std::string& architecture, const Usage& before,
                              const Usage& now) {
  std::vector<Finding> found;
  if (const double had = before.local_memory_bytes(); now.local_memory_bytes() > had)
    found.push_back({kStackBytes, Verdict::regressed, now.local_memory_bytes(), had, had});

  Usage in_new_block = before;
  in_new_block.block = now.block;
  const double warps = warps_to_keep(architecture, before, now.block);
  for (const auto& [key, figure] :
       {std::pair{kRegisters, &Usage::registers}, {kSharedBytes, &Usage::shared_bytes}}) {
    Usage changed = in_new_block;
    changed.*figure = now.*figure;
    if (resident_warps(architecture, changed) >= warps) continue;
    found.push_back({key, Verdict::regressed, now.*figure, before.*figure,
                     most_that_keeps(architecture, in_new_block, figure, now.*figure, warps)});
  }
  return found;
}

}  // namespace

Usage binding_usage(const Reference& reference, const Usage& now) {
  const std::string& architecture = reference.kind.name;
  const Usage latest = usage_of(reference.values);
  Usage binding = latest;
  double warps =
      std::max(resident_warps(architecture, now), warps_to_keep(architecture, latest, now.block));
  for (const Usage& earlier : reference.earlier) {
    const double to_keep = warps_to_keep(architecture, earlier, now.block);
    if (to_keep <= warps) continue;
    warps = to_keep;
    binding = {earlier.registers, latest.stack_bytes, latest.local_bytes, earlier.shared_bytes,
               earlier.block};
  }
  return binding;
}

Verdict judge_usage(const Reference& reference, const Usage& now, CaseResult& result) {
  const Usage before = binding_usage(reference, now);
  Verdict verdict = Verdict::regressed;
  std::vector<Finding> found = excesses(reference.kind.name, before, now);
  if (found.empty()) {  // A gain is a change whose undoing would fail.
    verdict = Verdict::faster;
    for (const Finding& undone : excesses(reference.kind.name, now, before))
      found.push_back({undone.gauge, verdict, undone.baseline, *undone.now, *undone.now});
  }
  for (Finding& each : found) {
    each.slow_processes = verdict == Verdict::regressed ? 1 : 0;
    result.add(each);
  }
  return found.empty() ? Verdict::pass : verdict;
}

}  // namespace paceline
