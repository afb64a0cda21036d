#pragma once

// The variable CHANGE edits the code under test. `planted` gives a case one mistake, and `harmless`
// an edit that must pass. bench/effects.py says what the report of each mistake must name.

#include <cstdlib>
#include <string_view>

inline bool is_change(std::string_view name) {
  const char* change = std::getenv("CHANGE");
  return change != nullptr && change == name;
}

inline const bool is_planted = is_change("planted");
inline const bool is_harmless = is_change("harmless");
