#pragma once

// The one reader of format 1's baselines.

#include "base/json/archive.hpp"
#include "model/baseline.hpp"

namespace paceline {

Baseline read_format_1(const json::Node& root, const std::string& suite);

/// Reads the limits that a reference carries from format 1, and leaves their keys unknown.
void read_ceiling(const json::Node& object, Reference& reference);

/// The same for a row of the log.
void read_limits(const json::Node& object, LogRow& row);

}  // namespace paceline
