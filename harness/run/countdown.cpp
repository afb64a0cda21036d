#include "run/countdown.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include "base/machine.hpp"
#include "base/text.hpp"

namespace paceline {
namespace {

struct Screen {
  double began_us = os::now_us();
  double news_us = began_us;  ///< When the user last heard of the run.
  bool has_bar = false;
  Countdown* innermost = nullptr;
};

Screen& screen() {
  static Screen one;
  return one;
}

/// Zero unless a bar can be drawn and erased.
std::size_t terminal_columns() {
  winsize size{};
  if (os::environment("TERM") == "dumb" || ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col;
}

}  // namespace

Countdown::Countdown(std::string noun, double now_us)
    : noun_(std::move(noun)), began_us_(now_us), outer_(std::exchange(screen().innermost, this)) {}

Countdown::~Countdown() {
  screen().innermost = outer_;
  if (outer_ == nullptr) erase();
}

Number Countdown::left_us(double now_us, Number step_us) const {
  if (done_ >= total_) return step_us;
  const std::size_t known = done_ + (step_us ? 1 : 0);
  if (known == 0) return std::nullopt;
  const double pace_us = (now_us + step_us.value_or(0) - began_us_) / static_cast<double>(known);
  return step_us.value_or(0) + pace_us * static_cast<double>(total_ - known);
}

Countdown::Outlook Countdown::advance(double now_us, std::size_t done, std::size_t total,
                                      std::optional<Estimate> estimate) {
  constexpr std::size_t kWidth = 16;
  constexpr double kMostSeconds = 120;
  done_ = done;
  total_ = total;
  Number left = estimate ? estimate->left_us : left_us(now_us, std::nullopt);
  const Countdown* shown = this;
  Countdown* whole = this;
  while (whole->outer_ != nullptr) {
    whole = whole->outer_;
    left = whole->left_us(now_us, left);
    if (whole->total_ > 1) shown = whole;
  }
  if (!left || *left <= 0) return {};
  const double spent_us = now_us - whole->began_us_;
  whole->share_ = std::max(whole->share_, spent_us / (spent_us + *left));
  const auto filled = static_cast<std::size_t>(whole->share_ * kWidth);
  const double seconds = std::ceil(*left / 1e6);
  return {"[" + std::string(filled, '#') + std::string(kWidth - filled, '.') + "] ",
          std::to_string(shown->done_) + " of " + std::to_string(shown->total_) + " " +
              shown->noun_ +
              (estimate && estimate->may_end_sooner ? "; up to about " : "; about ") +
              (seconds > kMostSeconds ? format_number(std::ceil(seconds / 60), 1) + " min"
                                      : format_number(seconds, 1) + " s") +
              " left."};
}

void Countdown::show(std::size_t done, std::size_t total, std::optional<Estimate> estimate) {
  constexpr double kBarIntervalUs = 5e5;
  constexpr double kLeastLineIntervalUs = 5e6;
  const double now_us = os::now_us();
  const auto [bar, text] = advance(now_us, done, total, estimate);
  const std::size_t columns = terminal_columns();
  // A log gets fewer lines as the run goes on.
  const double interval_us = columns > 0
                                 ? kBarIntervalUs
                                 : std::max(kLeastLineIntervalUs, (now_us - screen().began_us) / 5);
  if (text.empty() || now_us - screen().news_us < interval_us) return;
  screen().news_us = now_us;
  if (columns == 0) return tell(text);
  erase();
  std::fputs((bar + text).substr(0, columns - 1).c_str(), stderr);
  screen().has_bar = true;
}

void Countdown::erase() {
  if (std::exchange(screen().has_bar, false)) std::fputs("\r\x1b[K", stderr);
}

void tell(const std::string& line) {
  Countdown::erase();
  std::fprintf(stderr, "%s\n", line.c_str());
}

}  // namespace paceline
