#pragma once

// The calling thread's stack of machine code. Unwinding takes a microsecond for each frame, so it
// is done once for each stack. After that, the stack is known by the return addresses in its slots.

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "tracer/log_writer.hpp"
#include "tracer/segments.hpp"

namespace paceline::tracer {

class NativeStacks {
 public:
  /// The innermost frame's number in the log. It lets go of the lock while it unwinds, since that
  /// takes locks of the loader.
  std::size_t capture(LogWriter& log, std::unique_lock<std::mutex>& lock);

 private:
  /// What follows a row of return addresses: the slot of the next one, or the end of the stack.
  struct Step {
    std::uintptr_t slot = 0;  ///< How far it lies above the frame of `capture`.
    std::size_t frame = 0;
  };

  std::size_t recognize(std::uintptr_t anchor) const;

  std::unordered_map<Digest, Step> steps_;
  std::shared_ptr<const Segments> segments_;
};

}  // namespace paceline::tracer
