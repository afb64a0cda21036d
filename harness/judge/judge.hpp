#pragma once

#include "judge/metric.hpp"

namespace paceline {

/// The judge's part of a case's result, from its processes so far. `entry` is null without a
/// baseline.
CaseResult judge(const Evidence& evidence, const Case* entry, const Card& card,
                 const Policy& policy);

/// A case that lacks a counter or its first call is incomparable, unless the rest of it has
/// regressed.
Decision with_dropped_gauges(Decision decision, CaseResult& result);

/// Why a process cannot be held against `values` that were measured as `known` says, if it cannot.
/// `dropped` are gauges that it is already known not to gate.
std::optional<Mismatch> find_mismatch(const Setup& known, const Values& values,
                                      const Measurement& process,
                                      std::vector<std::string> dropped = {});

}  // namespace paceline
