#pragma once

#include "run/runner.hpp"
#include "run/selection.hpp"

namespace paceline {

/// One CTest entry in builds A and B. A build that lacks it has no job.
using JobPair = std::array<std::optional<Job>, 2>;

/// The selected entries of either build, by name. Throws if the two would run the same program.
std::map<std::string, JobPair> pair_jobs(const std::array<BuildTree, 2>& builds,
                                         const Selection& selection);

/// A case of `compare`. Its result holds B's evidence.
struct PairedResult {
  CaseResult result;
  Evidence a;
};

/// Runs the two jobs in turns, until each case is settled.
std::vector<PairedResult> run_pairs(const JobPair& jobs,
                                    const std::array<MakeLaunch, 2>& make_launch,
                                    const Number& tolerance_percent);

}  // namespace paceline
