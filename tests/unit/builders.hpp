#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "baseline/history.hpp"
#include "baseline/record.hpp"
#include "baseline/update.hpp"
#include "report/explain.hpp"

namespace paceline {

inline void PrintTo(Verdict verdict, std::ostream* out) { *out << name_of(verdict); }
inline void PrintTo(Change change, std::ostream* out) { *out << name_of(change); }

using Tweak = std::function<void(Measurement&)>;

/// A quiet process of one launch, whose wall time is 20 us above its GPU time.
inline Measurement process(double gpu_us, const Tweak& tweak = {}) {
  Measurement made;
  made.name = "Case";
  made.device.name = "Test GPU";
  made.setup.timer = "cupti";
  made.samples_us[Metric::gpu] = {gpu_us};
  made.samples_us[Metric::wall] = {gpu_us + 20};
  made.gauges[kOperations] = 1;
  made.kernels = {{"kernel", 1, gpu_us, {100}, {256}, 32, 0, 0, {}}};
  made.sm_mhz = 1980;
  made.longest_pause_us = 0.1;
  made.canaries_us.values = {75, 87, 62, 90, 5};
  if (tweak) tweak(made);
  return made;
}

/// Seven processes, which cycle through the times given.
inline std::vector<Measurement> seven(const std::vector<double>& gpu_us, const Tweak& tweak = {}) {
  std::vector<Measurement> made;
  for (std::size_t i = 0; i < kProcesses; ++i)
    made.push_back(process(gpu_us[i % gpu_us.size()], tweak));
  return made;
}

inline Card card_of(const std::vector<Measurement>& processes) {
  Card card;
  for (const Measurement& each : processes) card.observe(quiet_canaries({&each}));
  return card;
}

/// The result of a run that has these processes and no others.
inline CaseResult judged(const std::vector<Measurement>& processes, const Case* entry,
                         const Policy& policy = {}) {
  Evidence evidence;
  for (const Measurement& each : processes) evidence.add(each);
  CaseResult result = judge(evidence, entry, card_of(evidence.processes), policy);
  result.evidence = std::move(evidence);
  if (result.kind) result.reference = entry->references[result.kind->reference];
  explain(result);
  return result;
}

inline Update planned(const std::vector<Measurement>& processes, const Case* entry,
                      const UpdateRules& rules = {}) {
  return plan_update(judged(processes, entry, rules.policy), entry, card_of(processes), rules);
}

inline UpdateRules accepting(const char* reason = "why") {
  UpdateRules rules;
  rules.consent.reason = reason;
  return rules;
}

inline Case recorded(const std::vector<Measurement>& processes) {
  return planned(processes, nullptr).entry.value();
}

inline Baseline baseline_of(const Case& entry) {
  Baseline baseline;
  baseline.device = "Test GPU";
  baseline.cases["a"] = entry;
  make_ids_distinct(baseline);
  return baseline;
}

inline Snapshot snapshot_of(const Case& entry) { return {{"test-gpu/s.json", baseline_of(entry)}}; }

inline std::string text_of(const Case& entry) { return to_text(baseline_of(entry)); }

/// Whether `diff` passes from one version of a case to another.
inline bool is_explained(const Case& old, const Case& now) {
  const Snapshot a = snapshot_of(old);
  const Snapshot b = snapshot_of(now);
  const std::vector<Difference> found = differences(a, b, {});
  return found.empty() || !found.at(0).unexplained;
}

struct Checked : CaseResult {
  std::size_t processes_run = 0;
  std::string explanation() const { return join(details, "\n"); }
};

/// Judges as `check` does: it takes the next process until the verdict is settled.
inline Checked check(const std::vector<Measurement>& available, const Case* entry,
                     const Policy& policy = {}) {
  std::vector<Measurement> taken;
  CaseResult result;
  do {
    taken.push_back(available.at(taken.size()));
    result = judged(taken, entry, policy);
  } while (!result.settled);
  return {result, taken.size()};
}

inline void share_gpu(Measurement& each) { each.longest_pause_us = 1350; }
inline void slow_kind(Measurement& each) { each.canaries_us[Canary::random] = 68.2; }

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace paceline

#define EXPECT_HAS(text, part) EXPECT_PRED2(paceline::contains, std::string(text), part)
