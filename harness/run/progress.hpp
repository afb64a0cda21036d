#pragma once

// How far a test program has got, if it says.

#include <string>
#include <vector>

#include "base/process.hpp"
#include "base/values.hpp"
#include "run/countdown.hpp"
#include "run/forecast.hpp"

namespace paceline {

struct Progress {
  std::vector<std::string> waiting;  ///< Planned, and never started.
  std::string running;
  std::vector<std::string> finished;
  bool began = false;
};

Progress read_progress(const Path& file);

/// How long a process may spend on tests whose entries are still to come.
struct Ahead {
  std::string own_test;  ///< The one that was asked for.
  double seconds = 0;
};

/// Tests that have met the deadline once get so many times as long, so that a later process,
/// such as the one that counts their work, is not cut short by chance.
constexpr double kPatienceWithKnownTests = 4;

/// Follows the file while the program runs. Each test has the time limit to itself.
class ProgressWatch {
 public:
  ProgressWatch(Path file, const std::string& suite, std::optional<Ahead> ahead, Sequel sequel,
                Forecast& forecast);
  ~ProgressWatch();

  os::Sign look();
  bool has_had_enough() const { return has_had_enough_; }

 private:
  Path file_;
  std::optional<Ahead> ahead_;
  Sequel sequel_;
  Forecast& forecast_;
  Countdown countdown_;
  std::uintmax_t size_ = 0;
  double grown_us_ = 0;
  double read_us_ = 0;
  Number deadline_us_;
  std::size_t finished_ = 0;  ///< The tests that have moved the deadline.
  bool has_had_enough_ = false;
};

}  // namespace paceline
