#include <paceline/paceline.hpp>

#include "agreement.hpp"
#include "device_vector.hpp"

PACELINE_TEST(Agreement, Count) {
  constexpr std::size_t kSlices = 826;
  constexpr std::size_t kSlice = std::size_t{512} * 512;
  const std::vector<float> slice = random_floats(kSlice, 1);
  std::vector<float> other = slice;
  for (std::size_t i = 0; i < kSlice; i += 8) other[i] += 1;
  const std::size_t expected = kSlices * (kSlice - kSlice / 8);

  const DeviceVector<float> a(kSlices * kSlice, slice);
  const DeviceVector<float> b(kSlices * kSlice, other);
  DeviceVector<unsigned> count(1);
  std::size_t scratch_bytes = 0;
  count_agreement_by_cub(a.data(), b.data(), a.size(), count.data(), nullptr, scratch_bytes);
  const DeviceVector<char> scratch(scratch_bytes);

  paceline::gpu()
      .bytes(a.bytes() + b.bytes())
      .at_most(1.1, "cub")
      .no_synchronization()
      .measure([&] { count_agreement(a.data(), b.data(), a.size(), count.data()); });
  EXPECT_EQ(count.read()[0], expected);

  count.clear();
  paceline::gpu("cub").bytes(a.bytes() + b.bytes()).measure([&] {
    count_agreement_by_cub(a.data(), b.data(), a.size(), count.data(), scratch.data(),
                           scratch_bytes);
  });
  EXPECT_EQ(count.read()[0], expected);
}
