#include "banded.hpp"
#include "multiply.hpp"

namespace {

constexpr int kThreads = 256;

__global__ void banded_kernel(const double* values, const int* offsets, int size, const double* x,
                              double* y) {
  const int row = blockIdx.x * kThreads + threadIdx.x;
  if (row >= size) return;
  double sum = 0;
  for (int diagonal = 0; diagonal < BandedSystem::kDiagonals; ++diagonal) {
    const int column = row + offsets[diagonal];
    if (column >= 0 && column < size) sum += values[diagonal * size + row] * x[column];
  }
  y[row] = sum;
}

}  // namespace

void multiply_banded(const double* values, const int* offsets, int size, const double* x,
                     double* y) {
  banded_kernel<<<(size + kThreads - 1) / kThreads, kThreads>>>(values, offsets, size, x, y);
}
