#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "run/suite.hpp"

namespace paceline {

struct Listing {
  std::vector<std::string> enabled;
  std::set<std::string> disabled;
  std::map<std::string, Sweep> values;  ///< Of the enabled tests of sweeps, where it tells them.
};

/// The tests of a suite; none if it cannot say. Such a suite is run whole, which gives
/// the real error. Each suite is asked once.
const Listing& list_tests(const Suite& suite);

}  // namespace paceline
