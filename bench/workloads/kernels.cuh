#pragma once

#undef NDEBUG
#include <cassert>

#if HARMLESS
#define fma_kernel renamed_kernel
#endif

constexpr bool kPlanted = PLANTED != 0;
constexpr bool kHarmless = HARMLESS != 0;
constexpr bool kStalled = STALLED != 0;
constexpr unsigned kThreads = 256;

__device__ inline unsigned first_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline unsigned scramble(unsigned i) {
  i *= 0x9E3779B1U;
  i = (i ^ (i >> 15)) * 0x85EBCA77U;
  return i ^ (i >> 13);
}

__global__ void empty_kernel() {}

__global__ void spin_kernel(unsigned long long duration_ns) {
  unsigned long long start = 0;
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < duration_ns);
}

__global__ void fma_kernel(float* x, unsigned size, unsigned rounds) {
  for (unsigned i = first_index(); i < size; i += gridDim.x * blockDim.x) {
    float value = x[i];
    for (unsigned round = 0; round < rounds; ++round) value = value * 0.999F + 0.001F;
    x[i] = value;
  }
}

/// With a `stride` of 1 a warp's accesses are side by side.
__global__ void stream_kernel(float* x, const float* y, unsigned size, unsigned stride) {
  unsigned i = first_index();
  if (i >= size) return;
  if (stride > 1) i = i % (size / stride) * stride + i / (size / stride);
  const float sum = x[i] + x[i] * y[i];
  x[i] = kHarmless ? fminf(fmaxf(sum, -1e30F), 1e30F) : sum;
}

__global__ void gather_kernel(float* out, const float* table, unsigned table_size, unsigned size) {
#if HARMLESS
  assert(table_size > 0);
#else
  assert(table_size > 0);
#endif
  const unsigned i = first_index();
  if (i < size) out[i] = table[__umulhi(scramble(i), table_size)];
}

__global__ void scatter_kernel(float* table, unsigned table_size, unsigned size) {
  const unsigned i = first_index();
  if (i < size) atomicAdd(&table[__umulhi(scramble(i), table_size)], 1.0F);
}

__global__ void sum_kernel(const float4* x, unsigned quads, float* total) {
  float sum = 0;
  for (unsigned i = first_index(); i < quads; i += gridDim.x * blockDim.x)
    sum += x[i].x + x[i].y + x[i].z + (kHarmless ? fminf(x[i].w, 1e30F) : x[i].w);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(total + blockIdx.x, sum);
}

/// Contended atomics: their time depends on where the bins lie.
__global__ void histogram_kernel(unsigned* bins, unsigned size) {
  const unsigned i = first_index();
  if (i < size) atomicAdd(&bins[scramble(i) % 256], 1U);
}

__global__ void transpose_kernel(float* out, const float* in, unsigned side) {
  const unsigned i = first_index();
  out[i % side * side + i / side] = in[i];
}

/// Needs about 60 registers. Eight resident blocks leave it 32, and the rest spill.
__global__ void __launch_bounds__(kThreads, kPlanted ? 8 : 1)
    mix_kernel(float* x, unsigned rounds) {
  constexpr int kValues = 48;
  float values[kValues];
#pragma unroll
  for (int k = 0; k < kValues; ++k) values[k] = x[first_index()] + k;
  for (unsigned round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < kValues; ++k)
      values[k] = values[k] * 0.5F + values[(k + 7) % kValues] * 0.25F;
  }
  float sum = 0;
#pragma unroll
  for (int k = 0; k < kValues; ++k) sum += values[k];
  x[first_index()] = sum;
}

/// Two chains of dependent instructions, 40 a round in all. The longer sets the time.
__global__ void latency_kernel(float* x, unsigned rounds) {
  constexpr int kLonger = kStalled ? 21 : 20;
  float a = x[first_index()];
  float b = a + 1;
#pragma unroll 8
  for (unsigned round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < kLonger; ++k) {
      a = a * 0.999F + 0.001F;
      if (k < 40 - kLonger) b = b * 0.999F + 0.001F;
    }
  }
  x[first_index()] = a + b;
}

/// Each load waits for the one before, so only more resident blocks make it faster.
__global__ void chase_kernel(const unsigned* zeros, unsigned size, unsigned steps, unsigned* out) {
  unsigned seen = 0;
  for (unsigned step = 0; step < steps; ++step)
    seen += __ldcg(&zeros[(scramble(blockIdx.x * steps + step) + seen) % size]);
  if (seen > 0) *out = seen;
}
