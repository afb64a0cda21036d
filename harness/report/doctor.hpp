#pragma once

#include <string>
#include <vector>

#include "judge/kind.hpp"

namespace paceline {

enum class Health { good, warning, bad };
constexpr std::array<std::string_view, 3> names(Health /*tag*/) { return {"ok", "note", "UNFIT"}; }

struct Observation {
  std::string topic;
  Health health = Health::good;
  std::string finding;
  std::string remedy;
};

/// What processes of the probe say of this machine. `known` holds the references of its device.
std::vector<Observation> examine(const Evidence& probes, const Card& card, const Case& known);

}  // namespace paceline
