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
  ProgressWatch watch(file, "s", Ahead{"own", 0}, 0);
  watch.look();
  for (const double now_us = os::now_us(); os::now_us() <= now_us;) {
  }
  return watch.look() == os::Sign::enough;
}

TEST(ProgressWatch, FinishedTestsEarnTimeForTheNext) {
  EXPECT_TRUE(is_cut_short_after(0));
  EXPECT_FALSE(is_cut_short_after(10000));
}

}  // namespace
}  // namespace paceline
