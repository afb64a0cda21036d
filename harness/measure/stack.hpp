#pragma once

// Which function of the user's made a CUDA call.

#include <string>
#include <string_view>
#include <vector>

namespace paceline {

/// Return addresses, the innermost first.
using Stack = std::vector<void*>;

Stack capture_stack();

struct Frame {
  std::string file;    ///< The program or library, without its folder.
  std::string symbol;  ///< Mangled. Empty where the file is stripped.
};

/// Reads the symbol tables of the files that the addresses lie in.
std::vector<Frame> frames_of(const Stack& stack);

struct CallingFunction {
  std::string function;  ///< The first outside CUDA's own libraries and the standard one.
  std::string through;   ///< The one of those that it called, if that is not the CUDA call itself.
};

/// Of frames that were captured inside one of CUPTI's callbacks. A launch passes through a stub
/// that has the symbol of its `kernel`.
CallingFunction calling_function(const std::vector<Frame>& frames, std::string_view kernel = {});

}  // namespace paceline
