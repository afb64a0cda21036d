#pragma once

#include <cstddef>

#include "base/values.hpp"

namespace paceline {

/// The processes that may follow the present one.
struct Sequel {
  std::size_t repeats = 0;  ///< Of the same tests.
  bool has_tries = false;   ///< Also one for each test alone.
};

/// Learns from a suite's processes how long the rest of them will take.
class Forecast {
 public:
  void begin_process(double now_us);

  /// Takes how many of the present process's tests have finished. Returns the time left, with the
  /// sequel's, if there is a telling yet.
  Number left_us(double now_us, std::size_t done, std::size_t total, const Sequel& sequel);

  /// Whether a test of the present process is known to have finished.
  bool is_under_way() const { return done_ > 0; }

 private:
  double heard_us_ = 0;  ///< When the process began, or `done_` last rose.
  std::size_t done_ = 0;
  Number first_test_us_;  ///< With the start of its process, so it is what a test costs alone.
  double later_tests_us_ = 0;
  std::size_t later_tests_ = 0;
};

}  // namespace paceline
