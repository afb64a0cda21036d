// 100 short workloads: ten sizes, from a thousand to half a million elements, by ten amounts of
// arithmetic.

#include <memory>
#include <string>

#include "device_vector.hpp"
#include "workloads.h"

namespace {

constexpr unsigned kThreads = 256;

__global__ void sweep_kernel(float* x, unsigned rounds) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
  for (unsigned round = 0; round < rounds; ++round) value = value * 0.999F + 0.001F;
  x[i] = value;
}

struct Prepared {
  std::unique_ptr<DeviceVector<float>> x;
  unsigned size = 0;
  unsigned rounds = 0;
};

// Never destroyed: at exit, the CUDA runtime may be gone first.
Prepared& prepared = *new Prepared;

}  // namespace

int workload_count() { return 100; }

const char* workload_name(int index) {
  static std::string name;
  return (name = std::to_string(index)).c_str();
}

void workload_prepare(int index) {
  prepared = {nullptr, 1024U << (index % 10), 4U << (index / 10)};
  prepared.x = std::make_unique<DeviceVector<float>>(prepared.size);
}

void workload_run(cudaStream_t stream) {
  sweep_kernel<<<prepared.size / kThreads, kThreads, 0, stream>>>(prepared.x->data(),
                                                                  prepared.rounds);
}
