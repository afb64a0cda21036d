#pragma once

// Law 1: no limit rises without a stored reason or a proof. `update` logs what `rises` finds, and
// `diff` fails on what it finds beyond the log.

#include "judge/limits.hpp"

namespace paceline {

/// The lowest limits of any of a case's references. A card is judged by the nearest reference, so a
/// new one must be under them all.
Limits limits(const Case& entry);

/// The highest clock at which `now`'s times excuse no more than `bound` does. It is
/// above `bound`'s own by as much as the times fell. Nothing if either has no clock.
Number highest_clock(const Limits& bound, const Limits& now);

/// The numbers of a reference that a row must hold, since they are above `bound`.
Values risen_values(const Limits& bound, const Reference& reference);

std::vector<LogRow> rows_since(const Case& old, const Case& now);

/// The case's reference for a kind of card; null if it has not met that kind.
const Reference* reference_for(const Case& entry, const Kind& kind);

/// The limits of one of `now`'s references that are higher than `old` and the rows since allow.
std::vector<Finding> unexplained_rises(const Case& old, const Case& now, const Reference& reference,
                                       double ignored_share = 0);

/// Whether a kind of card is gone or edited with no row for that. Its cards are then excused more.
bool has_lost_kind(const Case& old, const Case& now);

}  // namespace paceline
