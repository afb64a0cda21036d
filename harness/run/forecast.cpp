#include "run/forecast.hpp"

#include <algorithm>
#include <utility>

namespace paceline {

void Forecast::begin_process(double now_us) {
  heard_us_ = now_us;
  done_ = 0;
}

Number Forecast::left_us(double now_us, std::size_t done, std::size_t total, const Sequel& sequel) {
  most_tests_ = std::max(most_tests_, total);
  if (done > done_) {
    const double spent_us = now_us - std::exchange(heard_us_, now_us);
    if (done_ == 0) {
      first_test_us_ = std::min(spent_us, first_test_us_.value_or(spent_us));
    } else {
      later_tests_us_ += spent_us;
      later_tests_ += done - done_;
    }
    done_ = done;
  }
  if (!first_test_us_ || total == 0 || (total > 1 && later_tests_ == 0)) return std::nullopt;
  const auto times = [](std::size_t count, double us) { return static_cast<double>(count) * us; };
  const double test_us = later_tests_us_ / std::max(static_cast<double>(later_tests_), 1.0);
  const double alone_us = *first_test_us_ + exit_us_;
  const double process_us = alone_us + times(total - 1, test_us);
  return (done == 0 ? process_us : times(total - done, test_us) + exit_us_) +
         times(sequel.repeats, process_us) + times(std::min(sequel.tries, most_tests_), alone_us);
}

}  // namespace paceline
