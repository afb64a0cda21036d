#pragma once

// Law 3: the machine is assessed once, as a value. Every verb and report reads `Machine`.

#include <vector>

#include "judge/kind.hpp"

namespace paceline {

/// What a process is held against. Where that is unknown, only the process itself can tell.
struct Expectation {
  Number sm_mhz;
  Number power_limit_w;
  bool throttled = false;
  bool interrupted = false;
  Canaries canaries_us;
  Canaries card_us;  ///< The same canaries on this run's card.
  KindMatch kind;
  Number kind_factor;
  Number tolerance_percent;  ///< The suite's.
  double call_us = 0;
  const Witnesses* witnesses = nullptr;  ///< Set if other cases may vouch for the host.
};

Expectation expectation_from(const Reference& reference, const KindMatch& kind, const Card& card,
                             const Number& tolerance_percent);

/// For a process whose pair is `other`.
Expectation expectation_from(const Measurement& other, const Measurement& process);

/// What the machine may have done to one process.
struct Machine {
  std::vector<Effect> effects;
  Factors slowdown;    ///< The product of the effects' factors.
  Factors head_start;  ///< How many times faster than expected it may have been.

  bool has(Cause cause) const;

  /// Whether there is no telling what it did to some time. Such a process is never recorded.
  bool is_disturbed() const;

  /// Whether the card is set or held below the expected one. That makes no kind of card.
  bool is_degraded = false;

  HostLoad load;
  Number vouched_slowdown;  ///< The most that the host did to a median, if other cases show that.

  /// What it may have done to a median. No other case's median vouches for a mean or a single call.
  Machine for_medians() const;
};

Machine assess(const Measurement& process, const Expectation& expected);

}  // namespace paceline
