#pragma once

// What fingerprints and work counters say of a case.

#include "model/verdict.hpp"

namespace paceline {

/// A line on whether the device code is the reference's, and one on its work. None where the two
/// sides have nothing to compare.
std::vector<std::string> describe_code(const Reference& reference, const Processes& processes);

/// Why the evidence overrules the clock; empty for `Proof::none`.
std::string describe_proof(const Finding& finding, const Reference& reference,
                           const CodeChange& change);

}  // namespace paceline
