#include <thrust/device_vector.h>

#include <paceline/paceline.hpp>

#include "saxpy.hpp"

PACELINE_TEST(Saxpy, Large) {
  const int n = 30'000'000;
  thrust::device_vector<float> x(n, 1), y(n);
  paceline::gpu()
      .reset([&] { thrust::fill(y.begin(), y.end(), 1); })
      .bytes(3 * sizeof(float) * n)
      .measure([&] { saxpy(2, x.data().get(), y.data().get(), n); });
  EXPECT_EQ(y[n - 1], 3);
}
