#pragma once

// Words for the figures that are gated beside the medians.

#include <string>
#include <vector>

#include "model/verdict.hpp"

namespace paceline {

/// As in `18.4 us`, `22.0 MB` and `4096`.
std::string format_amount(double amount, Unit unit);
inline std::string format_bytes(double bytes) { return format_amount(bytes, Unit::bytes); }

/// That of a finding's numbers.
Unit unit_of(const Finding& finding);

/// As in `peak device memory`.
std::string noun_of(std::string_view key);

/// A word or two for a table's cell, as in `mean gpu`.
std::string label_of(std::string_view key);

/// What went wrong, without numbers, as in `some calls are much slower`.
std::string cause_of(std::string_view key);

/// An excess beside its baseline and its limit, and why it is inconclusive, if it is.
std::string describe(const Finding& excess, std::size_t processes);

/// Two numbers that a baseline could store, as in `peak device memory 16.0 MB -> 4.00 GB`.
std::string describe_move(std::string_view key, double from, const Number& to);

/// The result's excesses, less those that follow from another or from a slower median.
std::vector<const Finding*> distinct_excesses(const CaseResult& result);

/// The gates beside the medians that `now` has and `known` lacks, as in `peak device memory`.
std::vector<std::string> added_gauges(const Values& known, const Values& now);

/// Those that are lower in `now`, as in `peak device memory 64.0 MB -> 16.0 MB`.
std::vector<std::string> fallen_gauges(const Values& known, const Values& now);

/// What the processes measured and do not gate, as in `waits 3`.
std::vector<std::string> ignored_gauges(const Processes& processes);

}  // namespace paceline
