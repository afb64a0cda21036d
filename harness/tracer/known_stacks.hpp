#pragma once

// Stacks that have been unwound before. Each is known again by the return addresses in its slots.

#include <unordered_map>

#include "base/digest.hpp"
#include "tracer/segments.hpp"

namespace paceline::tracer {

struct Return {
  std::uintptr_t address;
  std::uintptr_t slot;  ///< Where x86-64 keeps it.
};

/// A trie of return addresses, the innermost first. A test's own work empties the processor's
/// caches between two launches, so each path without a branch lies in one piece.
class KnownStacks {
 public:
  /// The number of the stack that lies above `anchor`; zero if it is new. Only `stack` is read.
  std::size_t find(std::uintptr_t anchor, const Span& stack) const;

  /// It is left out if a frame of varying size has moved one of its slots.
  void add(std::uintptr_t anchor, const std::vector<Return>& returns, std::size_t number);

 private:
  struct Step {
    std::uintptr_t slot;   ///< How far it lies above the anchor; zero at the end of a stack.
    std::uintptr_t value;  ///< The address that leads to the next step, or the stack's number.
  };

  std::vector<Step> steps_;
  std::unordered_map<Digest, std::size_t> branches_;  ///< By a step and another address.
};

}  // namespace paceline::tracer
