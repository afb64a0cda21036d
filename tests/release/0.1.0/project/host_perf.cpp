#include <cstdlib>
#include <paceline/paceline.hpp>

using namespace std::chrono_literals;

void work(int units);

PACELINE_TEST(Work, Plain) {
  const int units = std::atoi(std::getenv("UNITS"));
  const paceline::Timing timing = paceline::host().samples(5).measure([&] { work(units); });
  paceline::keep(timing);
  EXPECT_EQ(timing.samples, 5U);
  EXPECT_GT(timing.wall_us, timing.gpu_us + timing.transfer_us);
}

struct Fixture : testing::Test {};

PACELINE_TEST_F(Fixture, Options) {
  paceline::host("ours")
      .reset([] {})
      .samples(5)
      .bytes(1024)
      .flops(2e6)
      .tolerance_percent(50)
      .wall_tolerance_percent(50)
      .budget(1ms)
      .at_most(1.1, "theirs")
      .measure([] { work(1); });
  paceline::host("theirs").samples(5).measure([] { work(1); });
}
