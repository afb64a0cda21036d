#include <cmath>
#include <paceline/paceline.hpp>

#include "device_vector.hpp"
#include "growth.hpp"

class Growth : public testing::TestWithParam<int> {};

TEST_P(Growth, Launches) {
  constexpr unsigned kSize = 30'000'000;
  constexpr unsigned kPattern = 1000;
  const int launches = GetParam();
  const std::vector<float> start = random_floats(kPattern, 1, 1, 2);
  const std::vector<float> rates = random_floats(kPattern, 2, -1e-3F, 1e-3F);
  DeviceVector<float> x(kSize);
  const DeviceVector<float> y(kSize, rates);

  paceline::gpu()
      .reset([&] { x.fill(start); })
      .flops(2.0 * kSize * launches)
      .bytes(3.0 * sizeof(float) * kSize * launches)
      .measure([&] {
        for (int i = 0; i < launches; ++i) grow(x.data(), y.data(), kSize);
      });

  const std::vector<float> last = x.read(kSize - kPattern, kPattern);
  for (unsigned i = 0; i < kPattern; ++i) {
    ASSERT_NEAR(last[i], start[i] * std::pow(1.0 + rates[i], launches), 1e-3) << "element " << i;
  }
}

INSTANTIATE_TEST_SUITE_P(, Growth, testing::Values(50, 100, 200, 400, 800),
                         testing::PrintToStringParamName());
