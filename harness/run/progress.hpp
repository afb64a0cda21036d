#pragma once

// How far a test program has got, if it says.

#include <string>
#include <vector>

#include "base/process.hpp"
#include "base/values.hpp"
#include "run/countdown.hpp"

namespace paceline {

struct Progress {
  std::vector<std::string> waiting;  ///< Planned, and never started.
  std::string running;
  std::size_t finished = 0;
  bool began = false;
};

Progress read_progress(const Path& file);

/// Follows the file while the program runs. Each test has the time limit to itself.
class ProgressWatch {
 public:
  /// With `ahead_seconds`, the tests after the first get only so long.
  ProgressWatch(Path file, const std::string& suite, Number ahead_seconds, std::size_t repeats);

  os::Sign look();
  bool has_had_enough() const { return has_had_enough_; }

 private:
  Path file_;
  Number ahead_seconds_;
  std::size_t repeats_;
  Countdown countdown_;
  std::uintmax_t size_ = 0;
  double read_us_ = 0;
  Number deadline_us_;
  bool has_had_enough_ = false;
};

}  // namespace paceline
