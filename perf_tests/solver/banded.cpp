#include "banded.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bicgstab.hpp"

namespace {

using Vector = std::vector<double>;

struct CpuAlgebra {
  const BandedSystem& system;

  void multiply(const Vector& x, Vector& y) const {
    std::fill(y.begin(), y.end(), 0);
    const double* diagonal = system.values.data();
    for (const int offset : system.offsets) {
      for (int row = std::max(0, -offset); row < std::min(system.size, system.size - offset);
           ++row) {
        y[row] += diagonal[row] * x[row + offset];
      }
      diagonal += system.size;
    }
  }
  static double dot(const Vector& x, const Vector& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  }
  static void add(double a, const Vector& x, Vector& y) {
    for (std::size_t i = 0; i < x.size(); ++i) y[i] += a * x[i];
  }
  static void scale(double a, Vector& x) {
    for (double& value : x) value *= a;
  }
  static void copy(const Vector& from, Vector& to) { to = from; }
};

}  // namespace

BandedSystem::BandedSystem(int side)
    : size(side * side * side),
      offsets{-side * side, -side, -1, 0, 1, side, side * side},
      solution(size),
      right_side(size) {
  for (const int offset : offsets) {
    for (int row = 0; row < size; ++row) {
      values.push_back(offset == 0 ? 9 + std::sin(row) : (offset < 0 ? -1.25 : -0.75));
    }
  }
  for (int row = 0; row < size; ++row) solution[row] = std::cos(0.1 * row);
  CpuAlgebra{*this}.multiply(solution, right_side);
}

Vector solve_on_cpu(const BandedSystem& system) {
  Vector x(system.size);
  Vector r = system.right_side;
  std::vector<Vector> work(4, x);
  CpuAlgebra algebra{system};
  bicgstab(algebra, x, r, work[0], work[1], work[2], work[3]);
  return x;
}

double largest_difference(const Vector& a, const Vector& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double difference = std::abs(a[i] - b[i]);
    if (std::isnan(difference)) return difference;
    largest = std::max(largest, difference);
  }
  return largest;
}
