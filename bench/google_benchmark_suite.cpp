// The workloads as people time them with Google Benchmark: CUDA events and manual time, after a
// memset that empties the L2 cache.

#include <benchmark/benchmark.h>

#include "device_vector.hpp"
#include "workloads.h"

namespace {

void time_by_events(benchmark::State& state, int index) {
  static int prepared = -1;
  if (prepared != index) {
    workload_prepare(prepared = index);
    workload_run(nullptr);
  }
  int l2_bytes = 0;
  check(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
  DeviceVector<char> flush(l2_bytes);
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  while (state.KeepRunning()) {
    flush.clear();
    check(cudaEventRecord(start));
    workload_run(nullptr);
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, end));
    state.SetIterationTime(milliseconds / 1e3);
  }
  cudaEventDestroy(start);
  cudaEventDestroy(end);
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (int i = 0; i < workload_count(); ++i)
    benchmark::RegisterBenchmark(workload_name(i), time_by_events, i)->UseManualTime();
  benchmark::RunSpecifiedBenchmarks();
}
