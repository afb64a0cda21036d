#pragma once

#include "run/advice.hpp"
#include "run/gather.hpp"

namespace paceline {

/// Gathers a job and judges each of its cases. A strict job with a results folder completes seven
/// processes for each case that wants an update.
Results judge_job(Job& job, Gatherer& gatherer, Baselines& baselines, const Advisor& advisor,
                  bool keeps_results);

}  // namespace paceline
