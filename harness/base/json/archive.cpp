#include "base/json/archive.hpp"

#include <cmath>

namespace paceline::json {

void Reader::read(const Node& node, double& value, Range range) {
  value = node.number();
  if (range == Range::any) return;
  if (range == Range::positive && value < kSmallestNumber) {
    node.fail("must be above zero, but holds " + node.dump());
  }
  if (value < 0) node.fail("must not be negative, but holds " + node.dump());
  if (value > kLargestNumber) node.fail("must be under 1e30, but holds " + node.dump());
}

void Reader::read(const Node& node, std::string& value, Range /*range*/) {
  value.clear();
  for (const Node& part : node.is_array() ? node.items() : std::vector{node}) value += part.text();
}

void Reader::rest(Extra& extra) const {
  for (const auto& [key, member] : object_.members()) {
    if (std::find(known_.begin(), known_.end(), key) == known_.end()) {
      extra.emplace_back(key, member.dump());
    }
  }
}

}  // namespace paceline::json
