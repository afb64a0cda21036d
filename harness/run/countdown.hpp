#pragma once

#include <cstddef>
#include <string>

namespace paceline {

/// Says, now and then, how far a long piece of work has got. A short one stays silent.
class Countdown {
 public:
  /// `noun` completes "3 of 40 ...".
  Countdown(std::string noun, double now_us);

  /// A line with the time left; empty if there is no telling. As much work again may follow
  /// `repeats` times.
  std::string line(std::size_t done, std::size_t total, double now_us,
                   std::size_t repeats = 0) const;

  /// Prints it, unless any countdown has printed or begun the run in the last few seconds.
  void show(std::size_t done, std::size_t total, std::size_t repeats = 0) const;

 private:
  std::string noun_;
  double began_us_;
};

}  // namespace paceline
