#pragma once

// Splits C++ into its declarations at namespace scope, well enough to tell which ones a test uses.

#include <set>
#include <vector>

#include "base/digest.hpp"

namespace paceline {

struct TestDeclaration {
  /// The functions, types, variables or macros that it declares. It has the empty name if it may
  /// act on a test that does not name it, as `main` and an operator do.
  std::set<std::string> names;
  bool is_definition = false;
  /// If it is a test: Catch2's title, or the first two arguments of GoogleTest's macro.
  std::vector<std::string> test;
  std::set<std::string> words;
  Digest digest = 0;  ///< No comment or layout changes it.
};

/// Each holds the `#if` lines around it. Includes are left out, since a new test may need one.
std::vector<TestDeclaration> declarations_of(std::string_view text);

}  // namespace paceline
