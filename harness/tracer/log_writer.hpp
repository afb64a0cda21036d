#pragma once

#include <map>
#include <unordered_map>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "model/trace_log.hpp"

namespace paceline::tracer {

/// A process's log. It never throws for the disk, and never raises a signal in the test.
class LogWriter {
 public:
  explicit LogWriter(const Path& folder);

  /// What the next `write` will add.
  trace_log::Chunk& next() { return next_; }

  /// The number of a name or a frame, which is added if it is new.
  std::size_t name(std::string_view text);
  std::size_t frame(const trace_log::Frame& frame);

  void write();

 private:
  bool append(std::string_view text);

  Path folder_;
  Path file_;
  std::size_t bytes_ = 0;
  bool is_lost_ = false;
  trace_log::Chunk next_;
  std::map<std::string, std::size_t, std::less<>> names_;
  std::unordered_map<Digest, std::size_t> frames_;
};

}  // namespace paceline::tracer
