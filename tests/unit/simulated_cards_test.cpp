// Cards that we cannot rent, from the sampler through to `update`, `check` and `compare`.

#include "base/statistics.hpp"
#include "builders.hpp"
#include "fake_device.hpp"
#include "judge/pairs.hpp"
#include "measure/gpu_sampler.hpp"
#include "measure/watch.hpp"

namespace paceline {
namespace {

class SimulatedCard : public testing::Test {
 protected:
  /// One process of a kernel that takes so long at the full clock. Time runs on between processes.
  Measurement run(double kernel_us) {
    FakeDevice device;
    device.work_on_host(now_us_ + 300'001.37);
    device.code = static_cast<Digest>(10 * kernel_us) + edits;
    build(device);
    calibrate(device);
    const auto body = [&] { device.launch(kernel_us * 1980 / device.clock_mhz(device.now_us())); };
    Measurement line;
    sample_gpu(device, {}, detail::Repeater<decltype(body)&>{body}, line);
    now_us_ = device.now_us();
    return line;
  }

  std::vector<Measurement> runs(double kernel_us) {
    std::vector<Measurement> lines(kProcesses);
    std::generate(lines.begin(), lines.end(), [&] { return run(kernel_us); });
    return lines;
  }

  Verdict compared(double a_us, double b_us) {
    std::array<Evidence, 2> sides;
    CaseResult result;
    do {
      const std::size_t first = sides[0].processes.size() % 2;
      for (const std::size_t side : {first, 1 - first})
        sides[side].add(run(side == 0 ? a_us : b_us));
      result = judge_pairs(sides[0], sides[1], {});
    } while (!result.settled);
    return result.verdict;
  }

  /// It records, passes unchanged, and fails when slower, by a baseline and by `compare`.
  void expect_a_working_gate(double kernel_us, double slower_us) {
    const Update update = planned(runs(kernel_us), nullptr);
    ASSERT_EQ(update.change, Change::added);
    EXPECT_EQ(check(runs(kernel_us), &*update.entry).verdict, Verdict::pass);
    EXPECT_EQ(check(runs(slower_us), &*update.entry).verdict, Verdict::regressed);
    EXPECT_EQ(compared(kernel_us, kernel_us), Verdict::pass);
    EXPECT_EQ(compared(kernel_us, slower_us), Verdict::regressed);
  }

  std::function<void(FakeDevice&)> build = [](FakeDevice& /*device*/) {};
  Digest edits = 0;  ///< Of the code, that cost no time.

 private:
  double now_us_ = 0;
};

void drive_display(FakeDevice& device) { device.frame_us = 1e6 / 60; }

TEST_F(SimulatedCard, ThatDrivesADisplayIsAWorkingGate) {
  build = drive_display;
  for (const double kernel_us : {20.0, 1500.0, 5000.0}) {
    SCOPED_TRACE(kernel_us);
    expect_a_working_gate(kernel_us, 1.05 * kernel_us);
  }
}

TEST_F(SimulatedCard, ThatDrivesADisplayLosesOnlyTheInterruptedSamples) {
  build = drive_display;
  const Measurement line = run(5000);
  const std::vector<double>& times = line.samples_us[Metric::gpu];
  EXPECT_NEAR(*std::max_element(times.begin(), times.end()), 5000, 0.01);
  EXPECT_NEAR(line.paused_percent.value_or(0), 3.6, 1);
}

TEST_F(SimulatedCard, ThatDrivesADisplayExcusesCallsTooLongToMissIt) {
  const Case entry = recorded(runs(15'700));
  build = drive_display;
  EXPECT_EQ(check(runs(15'700), &entry).verdict, Verdict::pass);
  ++edits;
  const Checked result = check(runs(15'700), &entry);
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_HAS(result.reason, "such as a display's");
  EXPECT_EQ(check(runs(1.1 * 15'700), &entry).verdict, Verdict::regressed);
  // Recorded beside it, the baseline holds one pause, and a check excuses another.
  expect_a_working_gate(15'700, 1.12 * 15'700);
}

TEST_F(SimulatedCard, WhoseBriefPausesTakeMuchOfItIsShared) {
  build = [](FakeDevice& device) { device.frame_us = 2000; };
  EXPECT_EQ(planned(runs(100), nullptr).change, Change::disturbed);
}

TEST_F(SimulatedCard, WithATickOfOneMicrosecondIsAWorkingGate) {
  build = [](FakeDevice& device) { device.tick_us = 1; };
  expect_a_working_gate(100.4, 105.4);
  expect_a_working_gate(3.4, 7.4);
}

TEST_F(SimulatedCard, WhoseTimerTicksFasterWhileTracingGetsTheFinerFloor) {
  build = [](FakeDevice& device) {
    device.tick_us = 1;
    device.traced_tick_us = 0.032;
  };
  EXPECT_EQ(run(5).tick_us, 0.032);
  expect_a_working_gate(5, 5.5);
}

TEST_F(SimulatedCard, WhoseClockSinksAsItWarmsNeverCriesWolf) {
  build = [](FakeDevice& device) {
    device.clock_mhz = [](double now_us) { return 1860 + 120 * std::exp(-now_us / 5e6); };
  };
  const Case cold = recorded(runs(100));
  EXPECT_EQ(compared(100, 100), Verdict::pass);
  EXPECT_EQ(compared(100, 102), Verdict::regressed);
  EXPECT_EQ(check(runs(100), &cold).verdict, Verdict::pass);
  ++edits;
  EXPECT_EQ(check(runs(100), &cold).verdict, Verdict::inconclusive);
  EXPECT_EQ(check(runs(105), &cold).verdict, Verdict::regressed);
  expect_a_working_gate(100, 105);
}

TEST_F(SimulatedCard, ThatAlwaysThrottlesIsAWorkingGate) {
  build = [](FakeDevice& device) {
    device.power_limit_w = 70;
    device.throttle_reason = "power limit";
    device.clock_mhz = [&device](double) { return device.launches == 0 ? 1980 : 1300; };
  };
  expect_a_working_gate(100, 105);
}

}  // namespace
}  // namespace paceline
