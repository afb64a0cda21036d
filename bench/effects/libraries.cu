// NVIDIA's libraries, whose handles, workspaces and caches a new gate could fail by chance.

#include <cublas_v2.h>
#include <cufft.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <paceline/paceline.hpp>

#include "change.hpp"
#include "handles.hpp"

namespace {

constexpr int kSide = 1024;
constexpr int kCount = 4 * kSide * kSide;
constexpr float kOne = 1;
constexpr float kZero = 0;

template <class Handle, class Status>
auto library_handle(Status (*create)(Handle*), Status (*destroy)(Handle)) {
  Handle handle = nullptr;
  check(create(&handle));
  return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, destroy);
}

auto make_blas() { return library_handle(cublasCreate, cublasDestroy); }

/// Its first matrix is positive definite.
std::vector<float> make_floats() {
  std::vector<float> floats = random_floats(kCount, 1);
  for (int i = 0; i < kSide; ++i) floats[i * kSide + i] = 2 * kSide;
  return floats;
}

struct IsPositive {
  __device__ bool operator()(float value) const { return value > 0; }
};

class Library : public testing::Test {
 protected:
  void gemm(cublasHandle_t blas, cudaStream_t stream, int side = kSide) const {
    check(cublasSetStream(blas, stream));
    check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &kOne, a.data(), side,
                      a.data(), side, &kZero, b.data(), side));
  }

  /// For a call that works in place.
  paceline::Meter on_a_copy() const {
    return paceline::gpu().reset([this] {
      check(cudaMemcpy(b.data(), a.data(), kCount * sizeof(float), cudaMemcpyDefault));
    });
  }

  void transform(std::vector<int> sizes, int batch, bool plans_each_time) const {
    cufftHandle plan = 0;
    const auto make_plan = [&] {
      check(cufftPlanMany(&plan, static_cast<int>(sizes.size()), sizes.data(), nullptr, 1, 0,
                          nullptr, 1, 0, CUFFT_C2C, batch));
    };
    make_plan();
    paceline::gpu().measure([&](cudaStream_t stream) {
      if (plans_each_time) check(cufftDestroy(plan)), make_plan();
      check(cufftSetStream(plan, stream));
      check(cufftExecC2C(plan, reinterpret_cast<cufftComplex*>(a.data()),
                         reinterpret_cast<cufftComplex*>(b.data()), CUFFT_FORWARD));
    });
    check(cufftDestroy(plan));
  }

  template <class Call>
  void solve(Call call) const {
    const auto solver = library_handle(cusolverDnCreate, cusolverDnDestroy);
    on_a_copy().measure([&](cudaStream_t stream) {
      check(cusolverDnSetStream(solver.get(), stream));
      check(call(solver.get()));
    });
  }

  /// `call(handle, matrix)`, with a matrix of 16 scattered entries in each row.
  template <class Call>
  void multiply(Call call) const {
    std::vector<int> starts(kRows + 1);
    std::vector<int> columns(16 * kRows);
    for (int i = 0; i <= kRows; ++i) starts[i] = 16 * i;
    for (int i = 0; i < 16 * kRows; ++i) columns[i] = i % 16 * (kRows / 16) + i / 16 * 7 % 4096;
    const DeviceVector<int> device_starts(starts.size(), starts);
    const DeviceVector<int> device_columns(columns.size(), columns);
    const auto sparse = library_handle(cusparseCreate, cusparseDestroy);
    cusparseSpMatDescr_t matrix = nullptr;
    check(cusparseCreateCsr(&matrix, kRows, kRows, 16 * kRows, device_starts.data(),
                            device_columns.data(), a.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    paceline::gpu().measure([&](cudaStream_t stream) {
      check(cusparseSetStream(sparse.get(), stream));
      call(sparse.get(), matrix);
    });
    check(cusparseDestroySpMat(matrix));
  }

  static constexpr int kRows = 1 << 17;
  static inline const std::vector<float> floats = make_floats();
  DeviceVector<float> a{kCount, floats};
  DeviceVector<float> b{kCount, floats};
  DeviceVector<float> work{kCount};
  DeviceVector<int> pivots{kSide + 1};
  int* info = pivots.data() + kSide;
};

}  // namespace

PACELINE_TEST_F(Library, cublas_gemm) {
  const auto blas = make_blas();
  paceline::gpu().measure([&](cudaStream_t s) { gemm(blas.get(), is_planted ? nullptr : s); });
}

PACELINE_TEST_F(Library, cublas_lazy_handle) {
  std::shared_ptr<cublasContext> blas;
  paceline::gpu().measure([&](cudaStream_t stream) {
    if (!blas) blas = make_blas();
    gemm(blas.get(), stream, 256);
  });
}

PACELINE_TEST_F(Library, cublas_handle_in_each_call) {
  paceline::gpu().measure([&](cudaStream_t stream) { gemm(make_blas().get(), stream); });
}

PACELINE_TEST_F(Library, cublas_dot) {
  const auto blas = make_blas();
  float dot = 0;
  if (!is_planted) check(cublasSetPointerMode(blas.get(), CUBLAS_POINTER_MODE_DEVICE));
  paceline::gpu().measure([&](cudaStream_t stream) {
    check(cublasSetStream(blas.get(), stream));
    check(
        cublasSdot(blas.get(), kCount, a.data(), 1, b.data(), 1, is_planted ? &dot : work.data()));
  });
}

PACELINE_TEST_F(Library, cublas_graph) {
  const auto blas = make_blas();
  const auto graph = make_graph([&](cudaStream_t stream) {
    for (const int side : {128, 256, 512, 768, 1024}) gemm(blas.get(), stream, side);
  });
  paceline::gpu().measure([&](cudaStream_t s) { check(cudaGraphLaunch(graph.get(), s)); });
}

PACELINE_TEST_F(Library, graph_made_in_each_call) {
  const auto blas = make_blas();
  paceline::gpu().measure([&](cudaStream_t stream) {
    const auto graph = make_graph([&](cudaStream_t capture) { gemm(blas.get(), capture); });
    check(cudaGraphLaunch(graph.get(), stream));
  });
}

PACELINE_TEST_F(Library, cufft_batch) { transform({4096}, 512, false); }
PACELINE_TEST_F(Library, cufft_cube) { transform({128, 128, 128}, 1, false); }
PACELINE_TEST_F(Library, cufft_prime) { transform({100'003}, 8, false); }
PACELINE_TEST_F(Library, cufft_plan_in_each_call) { transform({1024, 1024}, 1, true); }

PACELINE_TEST_F(Library, cusolver_potrf) {
  solve([&](cusolverDnHandle_t solver) {
    return cusolverDnSpotrf(solver, CUBLAS_FILL_MODE_LOWER, kSide, b.data(), kSide, work.data(),
                            kCount, info);
  });
}

PACELINE_TEST_F(Library, cusolver_getrf) {
  solve([&](cusolverDnHandle_t solver) {
    return cusolverDnSgetrf(solver, 512, 512, b.data(), 512, work.data(), pivots.data(), info);
  });
}

PACELINE_TEST_F(Library, cusolver_syevd) {
  solve([&](cusolverDnHandle_t solver) {
    return cusolverDnSsyevd(solver, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, 128, b.data(),
                            128, b.data() + kCount / 2, work.data(), kCount, info);
  });
}

PACELINE_TEST_F(Library, cusparse_spmv) {
  multiply([&](cusparseHandle_t sparse, cusparseSpMatDescr_t matrix) {
    cusparseDnVecDescr_t x = nullptr;
    cusparseDnVecDescr_t y = nullptr;
    check(cusparseCreateDnVec(&x, kRows, a.data(), CUDA_R_32F));
    check(cusparseCreateDnVec(&y, kRows, b.data(), CUDA_R_32F));
    check(cusparseSpMV(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &kOne, matrix, x, &kZero, y,
                       CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, work.data()));
    if (!is_planted) check(cusparseDestroyDnVec(x)), check(cusparseDestroyDnVec(y));
  });
}

PACELINE_TEST_F(Library, cusparse_spmm) {
  multiply([&](cusparseHandle_t sparse, cusparseSpMatDescr_t matrix) {
    cusparseDnMatDescr_t x = nullptr;
    cusparseDnMatDescr_t y = nullptr;
    check(cusparseCreateDnMat(&x, kRows, 16, 16, a.data(), CUDA_R_32F, CUSPARSE_ORDER_ROW));
    check(cusparseCreateDnMat(&y, kRows, 16, 16, b.data(), CUDA_R_32F, CUSPARSE_ORDER_ROW));
    check(cusparseSpMM(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                       &kOne, matrix, x, &kZero, y, CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT,
                       work.data()));
    check(cusparseDestroyDnMat(x)), check(cusparseDestroyDnMat(y));
  });
}

PACELINE_TEST_F(Library, thrust_sort) {
  on_a_copy().measure(
      [&](cudaStream_t s) { thrust::sort(thrust::cuda::par.on(s), b.data(), b.data() + kCount); });
}

PACELINE_TEST_F(Library, thrust_reduce) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    paceline::keep(thrust::reduce(thrust::cuda::par.on(stream), a.data(), a.data() + kCount));
  });
}

PACELINE_TEST_F(Library, thrust_select_and_scan) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    const auto policy = thrust::cuda::par.on(stream);
    float* end = thrust::copy_if(policy, a.data(), a.data() + kCount, b.data(), IsPositive());
    thrust::inclusive_scan(policy, b.data(), end, work.data());
  });
}

PACELINE_TEST_F(Library, thrust_fill) {
  paceline::gpu().measure([&](cudaStream_t stream) {
    is_planted
        ? thrust::fill(thrust::cuda::par.on(stream), b.data(), b.data() + kCount, 1.F)
        : thrust::fill(thrust::cuda::par_nosync.on(stream), b.data(), b.data() + kCount, 1.F);
  });
}
