#pragma once

#include "measure/bursts.hpp"
#include "measure/tracing_cost.hpp"

namespace paceline {

/// Samples the body again by a second timer, if tracing may have slowed the kernels of `samples`.
/// `goal` is the one that those were taken to, and `measurement` what is known so far.
TracingCost find_tracing_cost(Bursts& bursts, const std::vector<TracedSample>& samples,
                              SamplingGoal goal, const Measurement& measurement);

}  // namespace paceline
