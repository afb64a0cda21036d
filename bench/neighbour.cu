// Keeps the GPU busy for part of each period, as another job or a display would:
// neighbour BUSY_MS PERIOD_MS SECONDS

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

__global__ void busy_kernel(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;
  constexpr double kCyclesPerMs = 2e6;
  if (argc != 4 || cudaFree(nullptr) != cudaSuccess) return 2;
  const Milliseconds busy(std::atof(argv[1]));
  const Milliseconds period(std::atof(argv[2]));
  const auto cycles = static_cast<long long>(std::min(busy.count(), 1.0) * kCyclesPerMs);
  const auto end = Clock::now() + std::chrono::seconds(std::atoi(argv[3]));
  std::puts("ready");
  std::fflush(stdout);
  while (Clock::now() < end) {
    const auto start = Clock::now();
    while (Clock::now() - start < busy) {
      busy_kernel<<<1024, 128>>>(cycles);
      if (cudaDeviceSynchronize() != cudaSuccess) return 2;
    }
    std::this_thread::sleep_until(start + period);
  }
}
