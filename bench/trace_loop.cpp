// A loop of launches that do nothing, on the stand-in for the driver.
//
//     trace_loop COUNT

#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "stand_in.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const long count = std::strtol(argv[1], nullptr, 10);
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < count; ++i) gpu_launch("empty", 1, 32, 0, 1);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld launches: %.2f us each, %ld MB at most\n", count,
              time.count() / static_cast<double>(count), usage.ru_maxrss >> 10);
}
