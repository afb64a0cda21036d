#pragma once

// Law 1: no limit rises without a stored reason. `update` writes nothing in which
// `unexplained_rise` finds one, and `diff` fails on nothing else.

#include "judge/limits.hpp"

namespace paceline {

struct Rise {
  Metric metric = Metric::gpu;
  Number from_us;  ///< Both are empty if it is not a time that rose.
  Number to_us;
};

/// A limit that is higher in `now`, on some card, than `old` and the reasons stored since allow.
/// Rises of no more than `ignored_share` are left out.
std::optional<Rise> unexplained_rise(const Entry& old, const Entry& now, double ignored_share = 0);

/// The lowest limits of any of the entry's references. A card is judged by the nearest reference,
/// so a new one must be under them all.
Limits limits(const Entry& entry);

/// The limits, with those of `gpu` as high as the same code could pass with on a reference's kind
/// of card, whichever of the entry's judged it.
Limits for_kind(Limits bound, const Entry& entry, const Reference& reference);

/// Whether a reference is of a card with a higher power limit than another's, or a clock that is
/// higher by more than a share. It would excuse the other's card.
bool is_set_higher(const Reference& reference, const Reference& than, double clock_share);

/// Keeps a reference that no reason covers under `bound`. Where an earlier limit stays, so do the
/// clock and the host that `earlier` had it under.
void hold_under(Reference& reference, const Limits& bound, const Reference& earlier);

/// Whether the two cannot be compared at all.
bool is_measured_otherwise(const Entry& old, const Entry& now);

std::vector<Acceptance> accepted_since(const Entry& old, const Entry& now);

/// Its words may have been corrected since.
bool operator==(const Acceptance& a, const Acceptance& b);

}  // namespace paceline
