#pragma once

// The job of a kernel check. Its suite's command is cuobjdump, and the files to read. Each kernel
// is a case, whose device is its architecture.

#include "run/baselines.hpp"
#include "run/job.hpp"

namespace paceline {

/// Reads the job's tables, unless it has some, and gives a process of each kernel that it covers.
JobEvidence measure_kernels(Job& job, Baselines& baselines);

/// The architectures on which a check has a baseline.
std::vector<std::string> architectures_of(const Suite& suite, Baselines& baselines);

/// Why a kernel that has a baseline is not in the job's tables.
Absence absence_of_kernel(const Job& job, const CaseKey& key);

}  // namespace paceline
