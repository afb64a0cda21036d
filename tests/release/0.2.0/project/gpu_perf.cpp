#include <paceline/paceline.hpp>

PACELINE_TEST(Gpu, Options) {
  paceline::gpu().max_memory(1 << 20).first_call().measure([] {});
}
