// Measures each workload as the case Live.<name>. With --cold, the cache is emptied before each
// call.

#include <chrono>
#include <cstdio>
#include <paceline/paceline.hpp>

#include "workloads.h"

namespace {

class Live : public testing::Test {
 public:
  Live(int index, bool cold) : index_(index), cold_(cold) {}

  void TestBody() override {
    workload_prepare(index_);
    paceline::Meter meter = paceline::gpu();
    if (cold_) meter.cold_cache();
    const auto start = std::chrono::steady_clock::now();
    meter.measure(workload_run);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    std::printf("seconds %s %f\n", workload_name(index_), took.count());
  }

 private:
  int index_;
  bool cold_;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const bool cold = argc > 1 && std::string(argv[1]) == "--cold";
  for (int i = 0; i < workload_count(); ++i) {
    testing::RegisterTest("Live", workload_name(i), nullptr, nullptr, __FILE__, __LINE__,
                          [=]() -> Live* { return new Live(i, cold); });
  }
  paceline::init();
  return RUN_ALL_TESTS();
}
