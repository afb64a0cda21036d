#include "run/countdown.hpp"

#include <cmath>
#include <cstdio>

#include "base/machine.hpp"
#include "base/text.hpp"

namespace paceline {

std::string Countdown::line(std::size_t done, std::size_t total, double now_us,
                            std::size_t repeats) {
  constexpr double kIntervalUs = 5e6;
  constexpr double kMostSeconds = 120;
  if (done == 0 || done >= total || now_us - said_us_ < kIntervalUs) return {};
  said_us_ = now_us;
  const auto left = static_cast<double>(total - done + repeats * total);
  const double seconds = (now_us - began_us_) / 1e6 * left / static_cast<double>(done);
  return std::to_string(done) + " of " + std::to_string(total) + " " + noun_ +
         (repeats > 0 ? "; up to " : "; about ") +
         (seconds > kMostSeconds ? format_number(std::ceil(seconds / 60), 1) + " min"
                                 : format_number(std::ceil(seconds), 1) + " s") +
         " left.\n";
}

void Countdown::show(std::size_t done, std::size_t total, std::size_t repeats) {
  std::fputs(line(done, total, os::now_us(), repeats).c_str(), stderr);
}

}  // namespace paceline
