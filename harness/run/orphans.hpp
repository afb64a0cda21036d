#pragma once

#include "run/selection.hpp"

namespace paceline {

/// Suite, case and device.
using Seen = std::set<std::tuple<std::string, std::string, std::string>>;

/// The baselines that no registered test answers for, as jobs whose cases are all missing: those of
/// deleted and disabled tests, and of dropped suites. It looks at `devices` and this machine's own.
std::vector<Job> find_orphans(const BuildTree& build, const Selection& selection,
                              std::set<std::string> devices, const Seen& seen,
                              Baselines& baselines);

}  // namespace paceline
