#pragma once

// Optional numbers, and enumerations that know their names through a function `names(Enum)`.

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace paceline {

using Number = std::optional<double>;

/// Within these bounds no ratio or sum of stored numbers overflows.
constexpr double kSmallestNumber = 1e-12;
constexpr double kLargestNumber = 1e30;

/// Members that a person or a later version added to an object: each key and its JSON text.
using Extra = std::vector<std::pair<std::string, std::string>>;

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names(value)[static_cast<std::size_t>(value)];
}

/// Every value of an enumeration, in order.
template <class Enum>
constexpr auto every() {
  std::array<Enum, names(Enum{}).size()> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}

/// One `T` for each value of an enumeration.
template <class Enum, class T>
struct Per {
  std::array<T, names(Enum{}).size()> values{};

  constexpr T& operator[](Enum key) { return values[static_cast<std::size_t>(key)]; }
  constexpr const T& operator[](Enum key) const { return values[static_cast<std::size_t>(key)]; }
};

}  // namespace paceline
