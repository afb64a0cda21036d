// A library's sweep over sizes: one kernel on buffers of 0.8 to 80 MB. SWEEP_CASES is the number of
// sizes, or else there are 100.

#include <cstdlib>
#include <memory>
#include <string>

#include "device_vector.hpp"
#include "workloads.h"

namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kFewestElements = 200'000;
constexpr unsigned kMostElements = 20'000'000;

__global__ void sweep_kernel(float* x, unsigned size) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) x[i] *= 1.5F;
}

struct Prepared {
  std::unique_ptr<DeviceVector<float>> x;
  unsigned size = 0;
};

// Never destroyed: at exit, the CUDA runtime may be gone first.
Prepared& prepared = *new Prepared;

}  // namespace

int workload_count() {
  const char* cases = std::getenv("SWEEP_CASES");
  return cases == nullptr ? 100 : std::stoi(cases);
}

const char* workload_name(int index) {
  static std::string name;
  return (name = std::to_string(index)).c_str();
}

void workload_prepare(int index) {
  const unsigned step = (kMostElements - kFewestElements) / (workload_count() - 1);
  prepared = {nullptr, kFewestElements + index * step};
  prepared.x = std::make_unique<DeviceVector<float>>(prepared.size);
}

void workload_run(cudaStream_t stream) {
  const unsigned blocks = (prepared.size + kThreads - 1) / kThreads;
  sweep_kernel<<<blocks, kThreads, 0, stream>>>(prepared.x->data(), prepared.size);
}
