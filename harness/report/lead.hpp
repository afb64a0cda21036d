#pragma once

// Which figure stands for a case on its verdict line and in a table.

#include <optional>
#include <string>

#include "report/gauges.hpp"

namespace paceline {

/// A finding, as a row of a table has it.
struct Lead {
  std::string label;  ///< Empty for the case's main metric.
  Unit unit = Unit::microseconds;
  double now = 0;
  double baseline = 0;
  double lower = 0;
  double limit = 0;
};

/// The deciding excess, or else the ratio of pairs or the leading median, if there is one.
std::optional<Lead> lead_of(const CaseResult& result);
Lead lead_of(const Finding& excess);

/// The whole call in two builds, if it is mostly the host's in either.
std::optional<Lead> host_bound_lead(const Evidence& a, const Evidence& b);

/// Whether most of a GPU case's call is the host's, and more than a launch and a wait cost anyway.
bool is_host_bound(const Evidence& evidence);

/// The median, over the processes, of the whole call.
double wall_us(const Evidence& evidence);

/// The worst median by the baseline; null if none was compared.
const Finding* worst_median(const CaseResult& result);

/// The median that pairs gave a ratio of, if they did.
const Finding* paired_median(const CaseResult& result);

/// The finding on `wall`, if the case's call is mostly the host's.
const Finding* host_bound_wall(const CaseResult& result);

/// The excess that is worse than every median, if there is one.
const Finding* deciding_excess(const CaseResult& result);

/// The worst median. Of a host-bound case whose medians all pass it is `wall`, with the limit of
/// the narrower gate. The result must have medians.
Finding leading_median(const CaseResult& result);

/// The least slowdown that would have failed: of the whole call, if that is mostly the host's.
Number caught_percent(const CaseResult& result);

}  // namespace paceline
