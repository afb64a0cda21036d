#include "judge/ratio.hpp"

#include <numeric>

#include "builders.hpp"

namespace paceline {
namespace {

Judgement of_pairs(std::size_t count, const std::vector<double>& a_us,
                   const std::vector<double>& b_us, const Tweak& tweak = {}) {
  std::vector<Measurement> a;
  std::vector<Measurement> b;
  for (std::size_t i = 0; i < count; ++i) {
    a.push_back(process(a_us[i % a_us.size()]));
    b.push_back(process(b_us[i % b_us.size()], tweak));
  }
  return judge_pairs(a, b, {});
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
  const Judgement judgement = of_pairs(8, {68, 33}, {68.68, 33.33});
  EXPECT_EQ(judgement.result.verdict, Verdict::regressed);
  EXPECT_NEAR(judgement.result.ratio.value().estimate, 1.01, 1e-9);
}

TEST(Pairs, OtherVerdicts) {
  EXPECT_EQ(of_pairs(8, {100}, {100.2, 99.8}).result.verdict, Verdict::pass);
  EXPECT_EQ(of_pairs(8, {100}, {98}).result.verdict, Verdict::faster);
  EXPECT_EQ(of_pairs(24, {100}, {95, 105}).result.verdict, Verdict::inconclusive);
  EXPECT_EQ(of_pairs(24, {100}, {150}, share_gpu).result.verdict, Verdict::inconclusive);
  EXPECT_EQ(judge_pairs({process(1)}, {}, {}).result.verdict, Verdict::missing);
}

}  // namespace
}  // namespace paceline
