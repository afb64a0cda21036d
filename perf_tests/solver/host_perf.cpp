#include <paceline/paceline.hpp>

#include "banded.hpp"

PACELINE_TEST(Bicgstab, Cpu) {
  const BandedSystem system(12);
  std::vector<double> x;
  paceline::host().measure([&] { x = solve_on_cpu(system); });
  EXPECT_LT(largest_difference(x, system.solution), 1e-8);
}
