#include <cusparse.h>

#include <algorithm>
#include <cmath>
#include <paceline/paceline.hpp>

#include "device_vector.hpp"

namespace {

struct Csr {
  Csr(int rows, int width, double density) {
    std::mt19937 random(1);
    for (int row = 0; row < rows; ++row) {
      // The gap to the next entry is geometric, as if each were present with that probability.
      const auto gap = [&] {
        return static_cast<int>(std::log((static_cast<double>(random()) + 1) / 0x1p32) /
                                std::log1p(-density));
      };
      for (int column = gap(); column < width; column += 1 + gap()) columns.push_back(column);
      row_starts.push_back(static_cast<int>(columns.size()));
    }
    values = random_floats(columns.size(), 2);
  }

  std::vector<int> row_starts{0};
  std::vector<int> columns;
  std::vector<float> values;
};

/// `C = A B`, with `A` sparse and `B` of `batch` columns.
class Problem {
 public:
  Problem(int rows, int width, double density, int batch)
      : batch_(batch),
        a_(rows, width, density),
        b_(random_floats(static_cast<std::size_t>(width) * batch, 3)),
        c_(static_cast<std::size_t>(rows) * batch) {
    check(cusparseCreate(&handle_));
    check(cusparseCreateCsr(&sparse_, rows, width, static_cast<long>(nonzeros()),
                            row_starts_.data(), columns_.data(), values_.data(), CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    check(cusparseCreateDnMat(&in_, width, batch, batch, device_b_.data(), CUDA_R_32F,
                              CUSPARSE_ORDER_ROW));
    check(
        cusparseCreateDnMat(&out_, rows, batch, batch, c_.data(), CUDA_R_32F, CUSPARSE_ORDER_ROW));
    std::size_t bytes = 0;
    call(cusparseSpMM_bufferSize, &bytes);
    scratch_ = DeviceVector<char>(bytes + 1);
  }
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;
  ~Problem() {
    cusparseDestroyDnMat(out_);
    cusparseDestroyDnMat(in_);
    cusparseDestroySpMat(sparse_);
    cusparseDestroy(handle_);
  }

  std::size_t nonzeros() const { return a_.values.size(); }
  void multiply() { call(cusparseSpMM, scratch_.data()); }

  bool matches_reference() const {
    const std::vector<float> c = c_.read();
    for (std::size_t i = 0; i < c.size(); ++i) {
      const std::size_t row = i / batch_;
      double sum = 0;
      for (int k = a_.row_starts[row]; k < a_.row_starts[row + 1]; ++k)
        sum += a_.values[k] * b_[a_.columns[k] * batch_ + i % batch_];
      if (!(std::abs(c[i] - sum) < 1e-4)) return false;
    }
    return true;
  }

 private:
  template <class Function, class Last>
  void call(Function function, Last last) {
    const float one = 1;
    const float zero = 0;
    check(function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                   &one, sparse_, in_, &zero, out_, CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT, last));
  }

  std::size_t batch_;
  Csr a_;
  std::vector<float> b_;
  DeviceVector<int> row_starts_{a_.row_starts};
  DeviceVector<int> columns_{a_.columns};
  DeviceVector<float> values_{a_.values};
  DeviceVector<float> device_b_{b_};
  DeviceVector<float> c_;
  DeviceVector<char> scratch_{1};
  cusparseHandle_t handle_ = nullptr;
  cusparseSpMatDescr_t sparse_ = nullptr;
  cusparseDnMatDescr_t in_ = nullptr;
  cusparseDnMatDescr_t out_ = nullptr;
};

}  // namespace

PACELINE_TEST(Spmm, Batch8) {
  Problem problem(10'000, 20'000, 0.001, 8);
  paceline::gpu().flops(2 * problem.nonzeros() * 8).measure([&] { problem.multiply(); });
  EXPECT_TRUE(problem.matches_reference());
}

PACELINE_TEST(Spmm, Batch1) {
  Problem problem(10'000, 20'000, 0.001, 1);
  paceline::gpu().flops(2 * problem.nonzeros()).measure([&] { problem.multiply(); });
  EXPECT_TRUE(problem.matches_reference());
}
