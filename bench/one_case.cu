// The least that a Paceline test costs: one case of one empty kernel.

#include <paceline/paceline.hpp>

__global__ void empty_kernel() {}

PACELINE_TEST(One, Case) {
  paceline::gpu().measure([] { empty_kernel<<<1, 1>>>(); });
}
