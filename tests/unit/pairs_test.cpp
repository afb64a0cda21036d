#include "judge/pairs.hpp"

#include <numeric>

#include "builders.hpp"

namespace paceline {
namespace {

CaseResult of_pairs(std::size_t count, const std::vector<double>& a_us,
                    const std::vector<double>& b_us, const Tweak& tweak = {}) {
  std::vector<Measurement> a;
  std::vector<Measurement> b;
  for (std::size_t i = 0; i < count; ++i) {
    a.push_back(process(a_us[i % a_us.size()]));
    b.push_back(process(b_us[i % b_us.size()], tweak));
  }
  return judge_pairs({a, {}}, {b, {}}, {});
}

TEST(Pairs, TheIntervalFollowsTheBinomialTail) {
  for (const auto& [count, low] :
       {std::pair{8U, 1.0}, {11U, 1.0}, {12U, 2.0}, {20U, 4.0}, {24U, 6.0}}) {
    std::vector<double> values(count);
    std::iota(values.begin(), values.end(), 1);
    EXPECT_EQ(median_interval(values), std::pair(low, count + 1 - low));
  }
  EXPECT_FALSE(median_interval(std::vector<double>(7)));
}

TEST(Pairs, OnePercentShowsThroughTwoModes) {
  EXPECT_FALSE(of_pairs(7, {68, 33}, {68.7, 33.33}).settled);
  const CaseResult result = of_pairs(8, {68, 33}, {68.68, 33.33});
  EXPECT_EQ(result.verdict, Verdict::regressed);
  EXPECT_NEAR(result.finding_on(kGpu)->ratio.value().estimate, 1.01, 1e-9);
}

TEST(Pairs, ABusyHostExcusesWallTimeAndLeavesTheGpuJudged) {
  const auto busy = [](double overhead_us) {
    return [=](Measurement& each) {
      each.cpu_wait_percent = 60;
      each.samples_us[Metric::wall] = {each.samples_us[Metric::gpu][0] + overhead_us};
    };
  };
  EXPECT_EQ(of_pairs(24, {100}, {100}, busy(100)).verdict, Verdict::inconclusive);
  EXPECT_EQ(of_pairs(8, {100}, {100}, busy(22)).verdict, Verdict::pass);
  EXPECT_EQ(of_pairs(8, {100}, {101}, busy(100)).verdict, Verdict::regressed);
}

TEST(Pairs, OtherVerdicts) {
  EXPECT_EQ(of_pairs(8, {100}, {100.2, 99.8}).verdict, Verdict::pass);
  EXPECT_EQ(of_pairs(8, {100}, {98}).verdict, Verdict::faster);
  EXPECT_EQ(of_pairs(24, {100}, {95, 105}).verdict, Verdict::inconclusive);
  EXPECT_EQ(of_pairs(24, {100}, {150}, share_gpu).verdict, Verdict::inconclusive);
  EXPECT_EQ(of_pairs(24, {100}, {108}, slow_kind).verdict, Verdict::inconclusive);
  EXPECT_EQ(judge_pairs({{process(1)}, {}}, {}, {}).verdict, Verdict::missing);
}

}  // namespace
}  // namespace paceline
