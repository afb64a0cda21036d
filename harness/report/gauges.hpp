#pragma once

// Words for the figures that are gated beside the medians.

#include <string>
#include <vector>

#include "judge/gauges.hpp"
#include "model/verdict.hpp"

namespace paceline {

enum class Unit { microseconds, bytes, count };

/// As in `18.4 us`, `22.0 MB` and `4096`.
std::string format_amount(double amount, Unit unit);
inline std::string format_bytes(double bytes) { return format_amount(bytes, Unit::bytes); }

Unit unit_of(const Excess& excess);

/// A word or two for a table's cell, as in `mean gpu`.
std::string label_of(const Excess& excess);

/// What went wrong, without numbers, as in `some calls are much slower`.
std::string cause_of(const Excess& excess);

/// The figure beside its baseline and its limit, and why it is inconclusive, if it is.
std::string describe(const Excess& excess, std::size_t processes);

/// As in `peak device memory 16.0 MB -> 4.00 GB`.
std::string describe(const GaugeRise& rise);

/// The result's excesses, less those that follow from another or from a slower median.
std::vector<const Excess*> distinct_excesses(const CaseResult& result);

/// What `now` has and `known` lacks, as in `peak device memory`.
std::vector<std::string> added_gauges(const Gauges& known, const Gauges& now);

/// What is lower in `now`, as in `peak device memory 64.0 MB -> 16.0 MB`.
std::vector<std::string> fallen_gauges(const Gauges& known, const Gauges& now);

}  // namespace paceline
