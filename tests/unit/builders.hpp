#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/reference.hpp"
#include "judge/update.hpp"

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
  made.counts[Count::operations] = 1;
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

inline Entry recorded(const std::vector<Measurement>& processes) {
  return plan_update(processes, nullptr, {}).entry.value();
}

struct Checked : CaseResult {
  std::size_t processes_run = 0;
  std::string explanation() const { return join(details, "\n"); }
};

/// Judges as `check` does: it takes the next process until the verdict is settled.
inline Checked check(const std::vector<Measurement>& available, const Entry* entry,
                     const Policy& policy = {}) {
  std::vector<Measurement> taken;
  Judgement judgement;
  do {
    taken.push_back(available.at(taken.size()));
    judgement = judge(taken, entry, policy);
  } while (!judgement.settled);
  return {judgement.result, taken.size()};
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
