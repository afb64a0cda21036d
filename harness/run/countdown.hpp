#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/values.hpp"

namespace paceline {

/// Says how far a long piece of work has got: by one bar on a terminal, and else by a line now and
/// then. Short work stays silent. A countdown that begins within another is one step of that.
class Countdown {
 public:
  /// The time left, from a caller that knows more than the pace so far.
  struct Estimate {
    double left_us = 0;
    bool may_end_sooner = false;
  };

  struct Outlook {
    std::string bar;
    std::string line;
  };

  /// `noun` completes "3 of 40 ...".
  Countdown(std::string noun, double now_us);
  ~Countdown();
  Countdown(const Countdown&) = delete;
  Countdown& operator=(const Countdown&) = delete;

  /// The time is that of all the work. The count is of the outermost countdown of several steps.
  /// Empty if there is no telling.
  Outlook advance(double now_us, std::size_t done, std::size_t total,
                  std::optional<Estimate> estimate = {});

  /// Advances, and tells the user if it is time to.
  void show(std::size_t done, std::size_t total, std::optional<Estimate> estimate = {});

  /// Takes the bar off the terminal, before anything else is printed.
  static void erase();

 private:
  /// By the pace so far. `step_us` is what is left of the present step, if that is known.
  Number left_us(double now_us, Number step_us) const;

  std::string noun_;
  double began_us_;
  Countdown* outer_;
  std::size_t done_ = 0;
  std::size_t total_ = 0;
  double share_ = 0;  ///< Of the outermost: how much of the bar is filled. It never falls.
};

/// Prints a line about the run's progress.
void tell(const std::string& line);

}  // namespace paceline
