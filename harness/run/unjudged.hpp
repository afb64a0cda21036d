#pragma once

// Law 4: what was not judged says so. Missing is the baselines in scope, less the cases seen. Each
// becomes a case with an absence.

#include "run/selection.hpp"

namespace paceline {

/// Adds the cases that a job covers, that have a baseline, and that its processes left out.
/// `devices` are those that the run has met.
void add_unjudged(JobEvidence& evidence, const Job& job, const Devices& devices,
                  Baselines& baselines);

/// The cases of a run, by suite.
using Seen = std::map<std::string, std::set<CaseKey>>;

/// The baselines that no registered test answers for, as jobs whose cases are all missing: those of
/// deleted and disabled tests, and of dropped suites. It looks at `devices` and this machine's own.
std::vector<Job> find_orphans(const BuildTree& build, const Selection& selection, Devices devices,
                              const Seen& seen, Baselines& baselines);

/// The results of a kernel check may be of several builds, each for its own architectures. Leaves
/// missing only those that none of them built, and those once.
void pool_architectures(std::vector<Job>& jobs);

/// The baselines that the results of `jobs` leave out on their devices, as when a shard was lost.
/// `pattern` is the job that the command line describes.
std::vector<Job> find_lost(const std::vector<Job>& jobs, const Job& pattern,
                           const Selection& selection, Baselines& baselines);

}  // namespace paceline
