#pragma once

// The job of a traced suite: the project's own run of its tests, and up to two more of some.

#include "run/baselines.hpp"
#include "run/job.hpp"

namespace paceline {

/// Gives the cases of the evidence that are to run again.
using WantsRuns = std::function<std::vector<CaseKey>(JobEvidence&)>;

/// A test that makes no CUDA call is a case only if it has a baseline. `prints` lets the
/// output of the first run through.
JobEvidence trace_tests(const Job& job, Baselines& baselines, const WantsRuns& wants_runs,
                        bool prints = true);

/// Sums each kernel's time over the tests of the evidence that can be compared.
std::shared_ptr<const SuiteTimes> sum_kernel_times(const Job& job, const JobEvidence& evidence,
                                                   Baselines& baselines);

}  // namespace paceline
