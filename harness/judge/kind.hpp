#pragma once

#include "judge/witnesses.hpp"
#include "model/baseline.hpp"
#include "model/machine.hpp"
#include "model/measurement.hpp"

namespace paceline {

/// What a run knows of one card, or CPU. It belongs to the run, so every case meets the same kind.
class Card {
 public:
  /// Adds the canaries of one process. Those of the first seven quiet ones decide.
  /// Returns whether that changed anything.
  bool observe(const Canaries& canaries_us);

  const CanaryTimes& canaries_us() const { return canaries_us_; }

  Witnesses witnesses;

 private:
  CanaryTimes canaries_us_;
};

/// The card's canaries as one process saw them over all its cases, when they were quiet.
Canaries quiet_canaries(const Processes& lines);

KindMatch match_kind(const CanaryTimes& known, const CanaryTimes& now);

/// Picks the reference whose canaries are nearest, and says whether it is the same kind of card.
KindMatch match_kind(const Case& entry, const CanaryTimes& now);

/// The largest share by which one of the ratios is slower; zero if none is.
double slower_by(const Canaries& ratios);
double faster_by(const Canaries& ratios);

/// How many times as long a case can take on a kind of card whose canaries differ by `share`.
double kind_factor(double share);

}  // namespace paceline
