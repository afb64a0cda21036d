#include "run/countdown.hpp"

#include <cmath>
#include <cstdio>

#include "base/machine.hpp"
#include "base/text.hpp"

namespace paceline {

namespace {

/// When the user last heard of the run.
double& last_news_us() {
  static double time_us = os::now_us();
  return time_us;
}

}  // namespace

Countdown::Countdown(std::string noun, double now_us) : noun_(std::move(noun)), began_us_(now_us) {
  last_news_us();
}

std::string Countdown::line(std::size_t done, std::size_t total, double now_us,
                            std::size_t repeats) const {
  constexpr double kMostSeconds = 120;
  if (done == 0 || done >= total) return {};
  const auto left = static_cast<double>(total - done + repeats * total);
  const double seconds = (now_us - began_us_) / 1e6 * left / static_cast<double>(done);
  return std::to_string(done) + " of " + std::to_string(total) + " " + noun_ +
         (repeats > 0 ? "; up to " : "; about ") +
         (seconds > kMostSeconds ? format_number(std::ceil(seconds / 60), 1) + " min"
                                 : format_number(std::ceil(seconds), 1) + " s") +
         " left.\n";
}

void Countdown::show(std::size_t done, std::size_t total, std::size_t repeats) const {
  constexpr double kIntervalUs = 5e6;
  const double now_us = os::now_us();
  const std::string text = line(done, total, now_us, repeats);
  if (text.empty() || now_us - last_news_us() < kIntervalUs) return;
  last_news_us() = now_us;
  std::fputs(text.c_str(), stderr);
}

}  // namespace paceline
