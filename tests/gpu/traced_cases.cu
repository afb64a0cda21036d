// A library and a test of it, for the tracer. MISTAKE names what the library does wrong.
//
//     gpu_traced_cases [LAUNCHES]

#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace lib {

constexpr int kSize = 1 << 24;

__global__ void scale(float* values) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kSize; i += gridDim.x * blockDim.x)
    values[i] *= 2;
}

__global__ void pick(float* values, int index) {
  float table[256]{};
  for (int i = 0; i < index; ++i) table[static_cast<int>(values[i]) & 255] += 1;
  values[0] = table[index];
}

__global__ void nothing() {}

[[gnu::noinline]] cudaError_t step(float* values, cudaStream_t stream, const std::string& mistake) {
  scale<<<mistake == "shape" ? 16 : 4096, 256, 0, mistake == "stream" ? nullptr : stream>>>(values);
  if (mistake == "spill") {
    pick<<<1, 1, 0, stream>>>(values, 3);
  } else {
    nothing<<<1, 1, 0, stream>>>();
  }
  if (mistake == "fill") cudaMemsetAsync(values, 0, 4, stream);
  if (mistake == "copy") cudaMemcpyAsync(values, values + 1, 4, cudaMemcpyDefault, stream);
  float first = 0;
  if (mistake == "read") cudaMemcpyAsync(&first, values, 4, cudaMemcpyDefault, stream);
  void* workspace = nullptr;
  if (mistake == "workspace") cudaMalloc(&workspace, 1 << 26);
  return mistake == "wait" ? cudaStreamSynchronize(stream) : cudaSuccess;
}

/// Three launches of a graph of two kernels and a fill.
[[gnu::noinline]] void replay(float* values, cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 2; ++i) nothing<<<1, 1, 0, stream>>>();
  cudaMemsetAsync(values, 0, 4, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph, 0);
  for (int i = 0; i < 3; ++i) cudaGraphLaunch(ready, stream);
}

[[gnu::noinline]] void loop(long launches, cudaStream_t stream) {
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < launches; ++i) nothing<<<1, 1, 0, stream>>>();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld launches: %.2f us each, %ld MB at most\n", launches,
              time.count() / static_cast<double>(launches), usage.ru_maxrss >> 10);
}

}  // namespace lib

int main(int argc, char** argv) {
  float* values = nullptr;
  cudaStream_t stream = nullptr;
  if (cudaMalloc(&values, lib::kSize * sizeof(float)) != cudaSuccess) return 77;
  cudaStreamCreate(&stream);
  std::vector<float> host(1024, 1);
  cudaMemcpy(values, host.data(), host.size() * sizeof(float), cudaMemcpyDefault);
  const char* mistake = std::getenv("MISTAKE");
  lib::step(values, stream, mistake == nullptr ? "" : mistake);
  lib::replay(values, stream);
  if (argc > 1) lib::loop(std::atol(argv[1]), stream);
  return cudaDeviceSynchronize();
}
