#include <cuda_bf16.h>

#include <chrono>
#include <cmath>
#include <paceline/paceline.hpp>

#include "blas.hpp"

namespace {

using namespace std::chrono_literals;

/// `C = A B` for square matrices of random values: zeros would draw less power, and run faster.
template <class T>
class Product {
 public:
  Product(int side, cudaDataType type) : side_(side), type_(type) {}

  double flops() const { return 2 * std::pow(side_, 3); }

  void run() const {
    const float one = 1;
    const float zero = 0;
    check(cublasGemmEx(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_N, side_, side_, side_, &one, a_.data(),
                       type_, side_, b_.data(), type_, side_, &zero, c_.data(), type_, side_,
                       CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  }

  /// The relative error of the last column, against double precision.
  double error() const {
    const std::size_t side = side_;
    const std::size_t last = side * (side - 1);
    std::vector<double> exact(side);
    for (std::size_t k = 0; k < side; ++k) {
      const double factor = static_cast<float>(b_values_[(last + k) % kPattern]);
      for (std::size_t row = 0; row < side; ++row)
        exact[row] += static_cast<float>(a_values_[(k * side + row) % kPattern]) * factor;
    }
    const std::vector<T> column = c_.read(last, side);
    double wrong = 0;
    double whole = 0;
    for (std::size_t row = 0; row < side; ++row) {
      wrong += std::pow(static_cast<float>(column[row]) - exact[row], 2);
      whole += std::pow(exact[row], 2);
    }
    return std::sqrt(wrong / whole);
  }

 private:
  static constexpr std::size_t kPattern = 65'537;

  static std::vector<T> pattern(unsigned seed) {
    const std::vector<float> values = random_floats(kPattern, seed);
    return {values.begin(), values.end()};
  }

  int side_;
  cudaDataType type_;
  std::vector<T> a_values_ = pattern(1);
  std::vector<T> b_values_ = pattern(2);
  DeviceVector<T> c_{static_cast<std::size_t>(side_) * side_};
  DeviceVector<T> a_{c_.size(), a_values_};
  DeviceVector<T> b_{c_.size(), b_values_};
  Blas blas_ = make_blas();
};

}  // namespace

PACELINE_TEST(Gemm, Fp32Side1024) {
  const Product<float> product(1024, CUDA_R_32F);
  paceline::gpu().flops(product.flops()).measure([&] { product.run(); });
  EXPECT_LT(product.error(), 1e-5);
}

PACELINE_TEST(Gemm, Bf16Side4096) {
  const Product<__nv_bfloat16> product(4096, CUDA_R_16BF);
  paceline::gpu("bursts").flops(product.flops()).measure([&] { product.run(); });
  // The clock that a card holds at its power limit depends on the chip and on its cooling.
  paceline::gpu("sustained")
      .sustained(200ms)
      .tolerance_percent(10)
      .flops(product.flops())
      .measure([&] { product.run(); });
  EXPECT_LT(product.error(), 1e-2);
}
