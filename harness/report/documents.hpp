#pragma once

// The reports that go into files. Each only formats what the results hold.

#include <string>

#include "model/verdict.hpp"

namespace paceline {

/// For a pull request or a job's summary.
std::string markdown_report(const Results& results);

/// A test case for each case, with the verdict as the failure's message.
std::string junit_report(const Results& results);

/// Bencher Metric Format: latency in nanoseconds, with the range of the processes.
std::string bencher_report(const Results& results);

std::string csv_report(const Results& results);

/// The tags by which a test's output gives CTest measurements for CDash.
std::string cdash_measurements(const Results& results);

}  // namespace paceline
