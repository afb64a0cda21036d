#include <paceline/paceline.hpp>

#include "banded.hpp"
#include "bicgstab.hpp"
#include "blas.hpp"
#include "multiply.hpp"

namespace {

using Vector = DeviceVector<double>;

class GpuAlgebra {
 public:
  explicit GpuAlgebra(const BandedSystem& system)
      : size_(system.size), values_(system.values), offsets_(system.offsets) {}

  void multiply(const Vector& x, Vector& y) const {
    multiply_banded(values_.data(), offsets_.data(), size_, x.data(), y.data());
  }
  double dot(const Vector& x, const Vector& y) const {
    double result = 0;
    check(cublasDdot(blas_.get(), size_, x.data(), 1, y.data(), 1, &result));
    return result;
  }
  void add(double a, const Vector& x, Vector& y) const {
    check(cublasDaxpy(blas_.get(), size_, &a, x.data(), 1, y.data(), 1));
  }
  void scale(double a, Vector& x) const { check(cublasDscal(blas_.get(), size_, &a, x.data(), 1)); }
  void copy(const Vector& from, Vector& to) const {
    check(cublasDcopy(blas_.get(), size_, from.data(), 1, to.data(), 1));
  }

 private:
  int size_;
  Vector values_;
  DeviceVector<int> offsets_;
  Blas blas_ = make_blas();
};

}  // namespace

PACELINE_TEST(Bicgstab, Gpu) {
  const BandedSystem system(64);
  GpuAlgebra algebra(system);
  const Vector b(system.right_side);
  Vector x(b.size());
  Vector r(b.size());
  Vector shadow(b.size());
  Vector p(b.size());
  Vector v(b.size());
  Vector t(b.size());

  // Without the reset, every call after the first would start from the solution.
  const auto start_over = [&] {
    x.clear();
    check(cudaMemcpy(r.data(), b.data(), b.bytes(), cudaMemcpyDeviceToDevice));
  };
  paceline::gpu().reset(start_over).measure([&] { bicgstab(algebra, x, r, shadow, p, v, t); });

  EXPECT_LT(largest_difference(x.read(), solve_on_cpu(system)), 1e-8);
}
