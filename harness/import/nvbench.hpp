#pragma once

#include <vector>

#include "base/json/document.hpp"
#include "model/measurement.hpp"

namespace paceline {

/// A case for each state, named `<benchmark>/<axes>`. Of several GPUs with one name, the first.
std::vector<Measurement> read_nvbench(const json::Node& root);

}  // namespace paceline
