#pragma once

#include <string>
#include <vector>

#include "model/verdict.hpp"

namespace paceline {

/// As in `read +1.3%, random +9.4%`.
std::string describe(const Canaries& ratios);

/// What the machine did, as a clause.
std::string describe(const Effect& effect);
std::string describe(const std::vector<Effect>& effects);

/// How each card of a run differs from the baselines', once for all its cases.
std::vector<std::string> describe_cards(const Results& results);

}  // namespace paceline
