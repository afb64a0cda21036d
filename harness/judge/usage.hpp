#pragma once

// The rule for a kernel: it gains no local memory, and loses no occupancy to its registers or its
// shared memory.

#include "model/verdict.hpp"

namespace paceline {

/// The figures that a kernel is judged by: its reference's, or earlier ones that it fails by.
Usage binding_usage(const Reference& reference, const Usage& now);

/// Adds a finding for each figure that got worse, or else better.
Verdict judge_usage(const Reference& reference, const Usage& now, CaseResult& result);

}  // namespace paceline
