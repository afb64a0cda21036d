// The work advances a clock of its own, so that every time is exact. COST_US sets its speed.

#include <cstdlib>
#include <ctime>

static long long now_ns = 0;

void work(int units) {
  const char* cost_us = std::getenv("COST_US");
  now_ns += 1000LL * units * (cost_us == nullptr ? 100 : std::atoi(cost_us));
}

extern "C" int clock_gettime(clockid_t, timespec* time) noexcept {
  now_ns += 200;
  *time = {static_cast<time_t>(now_ns / 1000000000), static_cast<long>(now_ns % 1000000000)};
  return 0;
}
