#pragma once

#include <vector>

/// Convection and diffusion on a cube of cells: seven diagonals, not symmetric.
struct BandedSystem {
  static constexpr int kDiagonals = 7;

  explicit BandedSystem(int side);

  int size;
  std::vector<int> offsets;
  std::vector<double> values;  ///< One diagonal after another, each indexed by row.
  std::vector<double> solution;
  std::vector<double> right_side;
};

std::vector<double> solve_on_cpu(const BandedSystem& system);

double largest_difference(const std::vector<double>& a, const std::vector<double>& b);
