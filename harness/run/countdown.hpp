#pragma once

#include <cstddef>
#include <string>

namespace paceline {

/// Says, now and then, how far a long piece of work has got. A short one stays silent.
class Countdown {
 public:
  /// `noun` completes "3 of 40 ...".
  Countdown(std::string noun, double now_us)
      : noun_(std::move(noun)), began_us_(now_us), said_us_(now_us) {}

  /// A line with the time left, if one is due; else empty. As much work again may follow
  /// `repeats` times.
  std::string line(std::size_t done, std::size_t total, double now_us, std::size_t repeats = 0);

  /// Prints it, for this moment.
  void show(std::size_t done, std::size_t total, std::size_t repeats = 0);

 private:
  std::string noun_;
  double began_us_;
  double said_us_;
};

}  // namespace paceline
