// Tests that leave the GPU changed, each before one that must not notice.

#include <paceline/paceline.hpp>

#include "timing.cuh"

namespace {

void measure_with_a_gigabyte() {
  const DeviceVector<char> buffer(std::size_t{1} << 30);
  std::size_t persisting_bytes = 0;
  check(cudaDeviceGetLimit(&persisting_bytes, cudaLimitPersistingL2CacheSize));
  static const std::size_t first_persisting_bytes = persisting_bytes;
  ASSERT_EQ(persisting_bytes, first_persisting_bytes);
  paceline::gpu().measure([](cudaStream_t stream) { spin<<<1, 1, 0, stream>>>(20'000); });
}

}  // namespace

PACELINE_TEST(Harm, FillsTheMemory) {
  measure_with_a_gigabyte();
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes));
  void* kept = nullptr;
  check(cudaMalloc(&kept, free_bytes - (std::size_t{128} << 20)));
}

PACELINE_TEST(Harm, SetsCacheAside) {
  measure_with_a_gigabyte();
  check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, std::size_t{20} << 20));
}

PACELINE_TEST(Harm, ResetsTheDevice) {
  measure_with_a_gigabyte();
  check(cudaDeviceReset());
}

PACELINE_TEST(Harm, NoneAfterTheOthers) { measure_with_a_gigabyte(); }
