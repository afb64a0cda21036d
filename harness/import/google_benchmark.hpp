#pragma once

#include <string>
#include <vector>

#include "base/json/document.hpp"
#include "model/measurement.hpp"

namespace paceline {

/// Google Benchmark writes NaN and Infinity, which are not JSON, for a counter that has no value.
std::string with_null_for_nan(std::string_view text);

/// A case for each benchmark, with a sample for each repetition. Manual time counts as the GPU's
/// unless `on_host`.
std::vector<Measurement> read_google_benchmark(const json::Node& root, bool on_host);

/// The arguments that make a benchmark write `output`, and run at least `wanted` (empty: all).
std::vector<std::string> google_benchmark_arguments(const std::string& output,
                                                    const std::vector<std::string>& wanted);

}  // namespace paceline
