// A library's sweep: each workload as the case Sweep.Case/<number>.

#include <paceline/paceline.hpp>

#include "workloads.h"

class Sweep : public testing::TestWithParam<int> {};

TEST_P(Sweep, Case) {
  workload_prepare(GetParam());
  paceline::gpu().measure(workload_run);
}

INSTANTIATE_TEST_SUITE_P(, Sweep, testing::Range(0, workload_count()));
