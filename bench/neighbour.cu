// Keeps the GPU busy for a share of each 10 ms, as another job would: neighbour PERCENT SECONDS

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
  if (argc != 3 || cudaFree(nullptr) != cudaSuccess) return 2;
  const std::chrono::duration<double, std::milli> busy(std::atof(argv[1]) / 10);
  const auto end = Clock::now() + std::chrono::seconds(std::atoi(argv[2]));
  std::puts("ready");
  std::fflush(stdout);
  while (Clock::now() < end) {
    const auto start = Clock::now();
    while (Clock::now() - start < busy) {
      busy_kernel<<<1024, 128>>>(2'000'000);
      if (cudaDeviceSynchronize() != cudaSuccess) return 2;
    }
    std::this_thread::sleep_until(start + std::chrono::milliseconds(10));
  }
}
