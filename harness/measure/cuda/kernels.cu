// Paceline's own kernels. They are compiled to a fat binary and launched by probes.cpp.

#include <cstdint>

namespace {

__device__ std::uint64_t now_ns() {
  std::uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__device__ std::uint32_t thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ std::uint32_t thread_count() { return gridDim.x * blockDim.x; }

}  // namespace

extern "C" {

__global__ void paceline_open() {}
__global__ void paceline_close() {}

/// Writes nanoseconds, cycles, the longest pause, the timer's tick, and the sum of the pauses over
/// `free_ns`. One thread runs it.
__global__ void paceline_probe(std::uint64_t* out, std::uint64_t duration_ns,
                               std::uint64_t free_ns) {
  // Start on a tick, as the loop ends on one: the ratio is then exact even if ticks are coarse.
  std::uint64_t start = now_ns();
  for (const std::uint64_t before = start; start == before;) start = now_ns();
  const long long first_cycle = clock64();

  std::uint64_t last = start;
  std::uint64_t longest = 0;
  std::uint64_t paused = 0;
  std::uint64_t tick = ~std::uint64_t{0};
  while (last - start < duration_ns) {
    const std::uint64_t now = now_ns();
    if (now == last) continue;
    longest = max(longest, now - last);
    if (now - last > free_ns) paused += now - last;
    tick = min(tick, now - last);
    last = now;
  }
  out[1] = clock64() - first_cycle;
  out[0] = last - start;
  out[2] = longest;
  out[3] = tick;
  out[4] = paused;
}

// In each kernel below the last store never happens. It only keeps the work alive.

__global__ void paceline_arithmetic(float* sink, std::uint32_t rounds) {
  float a = static_cast<float>(threadIdx.x);
  float b = a + 1;
#pragma unroll 16
  for (std::uint32_t i = 0; i < rounds; ++i) {
    a = a * 0.999F + 0.5F;
    b = b * 0.998F + 0.5F;
  }
  if (a + b < 0) *sink = a;
}

__global__ void paceline_read(uint4* data, std::uint32_t count) {
  std::uint32_t sum = 0;
  for (std::uint32_t i = thread_index(); i < count; i += thread_count()) {
    const uint4 value = data[i];
    sum += value.x ^ value.y ^ value.z ^ value.w;
  }
  if (sum == 1) data->x = sum;
}

__global__ void paceline_random(uint4* data, std::uint32_t count) {
  std::uint32_t sum = 0;
  for (std::uint32_t i = thread_index(); i < count / 8; i += thread_count()) {
    std::uint32_t hash = i * 0x9E3779B1U;
    hash = (hash ^ (hash >> 15)) * 0x85EBCA77U;
    sum += data[__umulhi(hash ^ (hash >> 13), count)].x;
  }
  if (sum == 1) data->x = sum;
}

__global__ void paceline_copy(uint4* data, std::uint32_t count) {
  for (std::uint32_t i = thread_index(); i < count / 2; i += thread_count()) {
    data[count / 2 + i] = data[i];
  }
}

}  // extern "C"
