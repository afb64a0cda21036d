#include "run/progress.hpp"

#include <set>
#include <utility>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "model/protocol.hpp"

namespace paceline {

Progress read_progress(const Path& file) {
  Progress progress;
  const std::string text = os::read_tail(file, os::kMaxFileBytes);
  std::set<std::string, std::less<>> waiting;
  for (const std::string_view line : split_lines(text)) {
    const std::string test(line.substr(line.find(' ') + 1));
    if (starts_with(line, protocol::kPlanned)) waiting.insert(test);
    if (starts_with(line, protocol::kFinished)) {
      progress.running.clear();
      progress.finished.push_back(test);
    }
    if (starts_with(line, protocol::kStarted)) {
      waiting.erase(test);
      progress.running = test;
      progress.began = true;
    }
  }
  progress.waiting.assign(waiting.begin(), waiting.end());
  return progress;
}

ProgressWatch::ProgressWatch(Path file, const std::string& suite, std::optional<Ahead> ahead,
                             Sequel sequel, Forecast& forecast)
    : file_(std::move(file)),
      ahead_(std::move(ahead)),
      sequel_(sequel),
      forecast_(forecast),
      countdown_("tests in a process of " + suite, os::now_us()) {
  forecast_.begin_process(os::now_us());
}

ProgressWatch::~ProgressWatch() {
  if (forecast_.is_under_way()) forecast_.end_process(os::now_us() - grown_us_);
}

os::Sign ProgressWatch::look() {
  constexpr double kReadIntervalUs = 1e6;  // Reading takes a core from the test.
  // A test that has finished has saved a start of CUDA, and stakes a quarter of that on the next.
  constexpr double kCreditForATestUs = 1e5;
  const double now_us = os::now_us();
  if (deadline_us_ && now_us > *deadline_us_) {
    const std::size_t known = std::exchange(finished_, read_progress(file_).finished.size());
    *deadline_us_ += kCreditForATestUs * static_cast<double>(finished_ - known);
  }
  has_had_enough_ = deadline_us_ && now_us > *deadline_us_;
  if (has_had_enough_) return os::Sign::enough;
  std::error_code absent;
  const std::uintmax_t size = std::filesystem::file_size(file_, absent);
  if (absent || std::exchange(size_, size) == size) return os::Sign::none;
  grown_us_ = now_us;

  if ((ahead_ && !deadline_us_) || !forecast_.is_under_way() ||
      now_us - read_us_ > kReadIntervalUs) {
    read_us_ = now_us;
    const Progress progress = read_progress(file_);
    const std::size_t done = progress.finished.size();
    if (ahead_ && !deadline_us_ && progress.began && progress.running != ahead_->own_test)
      deadline_us_ = now_us + ahead_->seconds * 1e6;
    const std::size_t total = done + progress.waiting.size() + (progress.running.empty() ? 0 : 1);
    if (const Number left_us = forecast_.left_us(now_us, done, total, sequel_))
      countdown_.show(done, total, {{*left_us, sequel_.repeats > 0 || sequel_.tries > 0}});
  }
  return os::Sign::progress;
}

}  // namespace paceline
