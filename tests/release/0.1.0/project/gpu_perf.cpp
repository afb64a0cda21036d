#include <paceline/paceline.hpp>

using namespace std::chrono_literals;

PACELINE_TEST(Gpu, Options) {
  paceline::Meter meter = paceline::gpu("label");
  meter.cold_cache().sustained().sustained(50ms).max_launches(1).no_allocations();
  meter.no_synchronization().reset([](CUstream_st*) {}).measure([](CUstream_st*) {});
}
