#include <cstdlib>
#include <paceline/paceline.hpp>

void work(int units);

PACELINE_TEST(Work, Counted) {
  const auto arena = [] { return std::atof(std::getenv("ARENA")); };
  paceline::host().samples(5).counter("arena", arena).measure([] { work(1); });
  paceline::host("loose").samples(5).counter("arena", arena, 50).measure([] { work(1); });
}

PACELINE_TEST(Work, First) {
  paceline::host().samples(5).first_call().measure([] { work(1); });
}
