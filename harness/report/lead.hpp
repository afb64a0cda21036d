#pragma once

// Which figure stands for a case on its verdict line and in a table.

#include <optional>
#include <string>

#include "report/gauges.hpp"

namespace paceline {

/// A comparison or an excess, as a row of a table has it.
struct Lead {
  std::string label;  ///< Empty for the case's main metric.
  Unit unit = Unit::microseconds;
  double now = 0;
  double baseline = 0;
  double lower = 0;
  double limit = 0;
};

/// The deciding excess, or else the ratio of pairs or the leading comparison, if there is one.
std::optional<Lead> lead_of(const CaseResult& result);
Lead lead_of(const Excess& excess);

/// The whole call in two builds, if it is mostly the host's in either.
std::optional<Lead> host_bound_lead(const Evidence& a, const Evidence& b);

/// Whether most of a GPU case's call is the host's, and more than a launch and a wait cost anyway.
bool is_host_bound(const Evidence& evidence);

/// The median, over the processes, of the whole call.
double wall_us(const Evidence& evidence);

/// The comparison of `wall`, if the case's call is mostly the host's.
const Comparison* host_bound_wall(const CaseResult& result);

/// The excess that is worse than every comparison, if there is one.
const Excess* deciding_excess(const CaseResult& result);

/// The worst comparison. Of a host-bound case whose comparisons all pass it is `wall`, with the
/// limit of the narrower gate. The result must have comparisons.
Comparison leading_comparison(const CaseResult& result);

/// The least slowdown that would have failed: of the whole call, if that is mostly the host's.
Number caught_percent(const CaseResult& result);

}  // namespace paceline
