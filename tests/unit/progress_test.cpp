#include "run/progress.hpp"

#include <gtest/gtest.h>

#include "base/machine.hpp"
#include "model/protocol.hpp"

namespace paceline {
namespace {

/// Whether a process with no stake is cut short, once so many tests have finished in it.
bool is_cut_short_after(int tests) {
  const os::TemporaryFolder folder;
  const Path file = folder.path() / "progress";
  std::string text;
  for (int i = 0; i < tests; ++i) text += protocol::kFinished + std::to_string(i) + "\n";
  os::write_file(file, text + protocol::kStarted + "later\n");
  Forecast forecast;
  ProgressWatch watch(file, "s", Ahead{"own", 0}, {}, forecast);
  watch.look();
  for (const double now_us = os::now_us(); os::now_us() <= now_us;) {
  }
  return watch.look() == os::Sign::enough;
}

TEST(ProgressWatch, FinishedTestsEarnTimeForTheNext) {
  EXPECT_TRUE(is_cut_short_after(0));
  EXPECT_FALSE(is_cut_short_after(10000));
}

TEST(CountingDown, ALineSaysWhatIsLeft) {
  Countdown countdown("tests", 0);
  EXPECT_EQ(countdown.advance(4e6, 0, 100).line, "");
  EXPECT_EQ(countdown.advance(5e6, 20, 100).line, "20 of 100 tests; about 20 s left.");
  EXPECT_EQ(countdown.advance(6e6, 100, 100).line, "");
  EXPECT_EQ(countdown.advance(20e6, 50, 100, {{180e6, true}}).line,
            "50 of 100 tests; up to about 3 min left.");
}

TEST(CountingDown, StepsMoveOneBarAndNeverBack) {
  Countdown suites("suites", 0);
  suites.advance(2e6, 1, 4);
  const auto step = [](double now_us, std::size_t done) {
    const auto [bar, line] = Countdown("tests", 2e6).advance(now_us, done, 10);
    return bar + line;
  };
  EXPECT_EQ(step(2e6, 0), "[####............] 1 of 4 suites; about 6 s left.");
  EXPECT_EQ(step(3e6, 5), "[######..........] 1 of 4 suites; about 5 s left.");
  EXPECT_EQ(step(3e6, 1), "[######..........] 1 of 4 suites; about 21 s left.");
}

TEST(Forecast, ARecordingIsForetoldToItsEnd) {
  constexpr std::size_t kTests = 100;
  constexpr std::size_t kShared = 8;
  constexpr double kStartUs = 4e5;
  constexpr double kTestUs = 2e4;
  constexpr double kEndUs = kShared * (kStartUs + kTests * kTestUs) + kTests * (kStartUs + kTestUs);
  Forecast forecast;
  double now_us = 0;
  for (std::size_t process = 1; process <= kShared; ++process) {
    forecast.begin_process(now_us);
    for (std::size_t done = 0; done <= kTests; ++done) {
      const Number left_us = forecast.left_us(now_us, done, kTests, {kShared - process, SIZE_MAX});
      EXPECT_EQ(left_us, process == 1 && done < 2 ? Number() : kEndUs - now_us);
      if (done < kTests) now_us += kTestUs + (done == 0 ? kStartUs : 0);
    }
  }
}

TEST(Forecast, AFewTestsThatRunAgainPayForEachStartAndKeepTheTriesOfTheRest) {
  Forecast forecast;
  forecast.left_us(8e6, 1, 1001, {});
  forecast.left_us(9e6, 1001, 1001, {});
  forecast.end_process(1e6);
  forecast.begin_process(10e6);
  EXPECT_EQ(forecast.left_us(10e6, 0, 3, {5, 0}), 6 * (9e6 + 2 * 1e3));
  EXPECT_EQ(forecast.left_us(10e6, 0, 1, {0, 1000}), 1001 * 9e6);
}

TEST(Forecast, OneSlowStartIsNotChargedToEveryTry) {
  Forecast forecast;
  forecast.left_us(1e6, 1, 1, {});
  forecast.begin_process(1e6);
  EXPECT_EQ(forecast.left_us(9e6, 1, 1, {0, 1}), 1e6);
}

}  // namespace
}  // namespace paceline
