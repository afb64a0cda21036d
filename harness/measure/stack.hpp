#pragma once

// The stack of a CUDA call in this process.

#include <vector>

#include "model/frames.hpp"

namespace paceline {

/// Return addresses, the innermost first.
using Stack = std::vector<void*>;

Stack capture_stack();

/// Reads the symbol tables of the files that the addresses lie in.
std::vector<Frame> frames_of(const Stack& stack);

}  // namespace paceline
