#pragma once

// The calling thread's stack of machine code. Unwinding takes a microsecond for each frame, so it
// is done once for each stack.

#include <memory>
#include <mutex>

#include "tracer/known_stacks.hpp"
#include "tracer/log_writer.hpp"

namespace paceline::tracer {

class NativeStacks {
 public:
  /// The innermost frame's number in the log. It lets go of the lock while it unwinds, since that
  /// takes locks of the loader.
  std::size_t capture(LogWriter& log, std::unique_lock<std::mutex>& lock);

 private:
  KnownStacks known_;
  std::shared_ptr<const Segments> segments_;
};

}  // namespace paceline::tracer
