#pragma once

// The verdict on a traced test. A cost has risen only if it is higher in each of two runs or more,
// the last of which has no first-use costs.

#include "judge/metric.hpp"

namespace paceline {

/// `entry` is null if it has no baseline.
CaseResult judge_trace(const Evidence& evidence, const Case* entry, const Policy& policy);

/// A trace's counts have no tolerance, and its sizes a small one.
double trace_limit(std::string_view key, double number);

/// What the library took from PyTorch's pool. Only a repeat of a test has those sites.
double librarys_tensor_bytes(const std::vector<Site>& sites);

/// Whether such sites show that a rise in all of a test's tensors is not the library's.
bool are_tensors_the_tests(const Reference& known, const std::vector<Site>& sites,
                           const Traced& now);

/// The sum of the counts of operations; nothing if one is left out.
Number operations_of(const Values& values);

/// Lets the tests that are new or gone, or never had a baseline, fail nothing. That holds only for
/// a suite in which some test was compared.
void excuse_comings_and_goings(std::vector<CaseResult>& results);

// Why a test that has passed has no trace. If it has a baseline, its work may have slipped away.
constexpr const char* kNoneIsLibrarys =
    "none of the GPU work came from the library's code. If it should have, name that with --source";
constexpr const char* kNoCallSeen =
    "it passed, but no CUDA call of it was seen. It has left the GPU, or it clears its environment";

}  // namespace paceline
