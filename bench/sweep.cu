// A library's sweep: 100 short cases, of 1 to 60 us.

#include <paceline/paceline.hpp>

#include "sweep.cuh"

class Sweep : public testing::TestWithParam<int> {};

TEST_P(Sweep, Case) {
  const SweepCase work(GetParam());
  paceline::gpu().measure([&](cudaStream_t stream) { work.launch(stream); });
}

INSTANTIATE_TEST_SUITE_P(, Sweep, testing::Range(0, kSweepCases));
