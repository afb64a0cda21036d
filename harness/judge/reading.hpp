#pragma once

#include <vector>

#include "model/verdict.hpp"

namespace paceline {

/// One process's figure for a gauge, and what bounds it.
struct Reading {
  double now = 0;
  double baseline = 0;
  double limit = 0;
  double excusable = 0;
  std::vector<Effect> excuses{};
  Proof proof = Proof::none;
};

}  // namespace paceline
