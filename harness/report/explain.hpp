#pragma once

// Puts the judge's values into words.

#include "model/verdict.hpp"

namespace paceline {

constexpr std::string_view kAskForReference = ". --reference would tell";

/// Fills in the reason and the details of a result that has its evidence and reference.
void explain(CaseResult& result);

/// Words the excesses, and what kernels, counts, traits and fingerprints show. An excess that
/// decides the verdict becomes the reason.
void explain_change(CaseResult& result, const Processes& processes, const Reference& reference);

std::string describe_budget(const Finding& finding, const Measurement& process);

/// As in `accepted on 2030-01-31 (+4.0%): checks its bounds now`.
std::string describe(const LogRow& row);

}  // namespace paceline
