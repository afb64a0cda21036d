#pragma once

#include <cstddef>

#include "base/values.hpp"

namespace paceline {

/// The processes that may follow the present one.
struct Sequel {
  std::size_t repeats = 0;  ///< Of the same tests.
  std::size_t tries = 0;    ///< Of one test each. No more count than the suite has tests.
};

/// Learns from a suite's processes how long the rest of them will take.
class Forecast {
 public:
  void begin_process(double now_us);
  /// Takes how long the process lasted after its last test.
  void end_process(double exit_us) { exit_us_ = exit_us; }

  /// Takes how many of the present process's tests have finished. Returns the time left, with the
  /// sequel's, if there is a telling yet.
  Number left_us(double now_us, std::size_t done, std::size_t total, const Sequel& sequel);

  /// Whether a test of the present process is known to have finished.
  bool is_under_way() const { return done_ > 0; }

 private:
  double heard_us_ = 0;  ///< When the process began, or `done_` last rose.
  std::size_t done_ = 0;
  std::size_t most_tests_ = 0;  ///< In one process.
  Number first_test_us_;  ///< With the start of its process. The least, as counters slow a start.
  double exit_us_ = 0;
  double later_tests_us_ = 0;
  std::size_t later_tests_ = 0;
};

}  // namespace paceline
