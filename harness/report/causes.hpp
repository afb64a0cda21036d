#pragma once

// Why a case is slower than its reference, or faster.

#include <string>
#include <vector>

#include "model/verdict.hpp"

namespace paceline {

struct Diagnosis {
  std::vector<std::string> lines;  ///< With their numbers, for the case's details.
  /// Without numbers, so that cases which one edit has changed have the same.
  std::vector<std::string> causes;
};

/// Looks at kernels, counts, traits and the host's time. `result` has its findings.
Diagnosis diagnose(const CaseResult& result, const Processes& processes,
                   const Reference& reference);

}  // namespace paceline
