#include "measure/trace.hpp"

#include <random>

#include "base/files.hpp"
#include "builders.hpp"
#include "measure/call_kind.hpp"
#include "model/cubin.hpp"

namespace paceline {
namespace {

using What = Activity::Kind;

/// Two samples, of which the second holds `second`.
Trace two_samples(const std::vector<Activity>& second) {
  Trace trace{{{{900'000, 900'001}, What::close},
               {{1, 2}, What::open},
               {{1000, 3000}, What::kernel},
               {{5000, 5001}, What::open}},
              {{}},
              0};
  trace.activities.insert(trace.activities.end(), second.begin(), second.end());
  return trace;
}

TEST(Tracing, OverlappingWorkCountsOnce) {
  EXPECT_EQ(busy_time_ns({{0, 100}, {10, 20}}), 100U);
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Interval> intervals(random() % 10);
    std::set<std::uint64_t> covered;
    for (Interval& each : intervals) {
      each.start_ns = random() % 100;
      each.end_ns = each.start_ns + random() % 30;
      for (auto time = each.start_ns; time < each.end_ns; ++time) covered.insert(time);
    }
    ASSERT_EQ(busy_time_ns(intervals), covered.size());
  }
}

TEST(Tracing, CopiesToTheHostAreKeptApart) {
  const auto samples = valid_samples(two_samples({{{6000, 9000}, What::transfer, 0, 64},
                                                  {{7000, 8000}, What::memset},
                                                  {{9000, 9500}, What::device_copy, 0, 8}}),
                                     2);
  EXPECT_EQ(samples.at(0).gpu_us, 2);
  EXPECT_EQ(samples.at(1).gpu_us, 1.5);
  EXPECT_EQ(samples.at(1).transfer_us, 3);
  EXPECT_EQ(samples.at(1).bytes_copied, 72);
}

TEST(Tracing, BadRecordsInvalidateAndNeverShorten) {
  EXPECT_EQ(valid_samples(two_samples({{{7000, 6000}, What::kernel}}), 2).size(), 1U);
  EXPECT_EQ(valid_samples(two_samples({{{7000, 0}, What::kernel}}), 2).size(), 1U);
  EXPECT_TRUE(valid_samples(two_samples({{{0, 0}, What::kernel}}), 2).empty());
  EXPECT_TRUE(valid_samples(two_samples({}), 3).empty()) << "a marker is missing";
  Trace dropped = two_samples({});
  dropped.dropped = 1;
  EXPECT_TRUE(valid_samples(dropped, 2).empty());
}

TEST(Tracing, CallsAreKnownInEveryForm) {
  EXPECT_EQ(facts_of_call("cuStreamSynchronize_ptsz").kind, CallKind::synchronization);
  EXPECT_EQ(facts_of_call("cuMemcpyDtoH_v2_ptds").kind, CallKind::blocking_copy);
  EXPECT_EQ(facts_of_call("cuMemAllocFromPoolAsync_ptsz").kind, CallKind::allocation);
  EXPECT_EQ(facts_of_call("cuMemcpyDtoHAsync_v2").kind, CallKind::copy);
  EXPECT_EQ(facts_of_call("cuCtxGetCurrent").kind, CallKind::other);
}

TEST(Tracing, ADependentLaunchIsNotChargedForItsWait) {
  const TracedSample sample = valid_samples(two_samples({{{6000, 14'000}, What::kernel},
                                                         {{7000, 22'000}, What::kernel},
                                                         {{8000, 30'000}, What::kernel}}),
                                            2)
                                  .at(1);
  EXPECT_EQ(sample.kernels.begin()->second.time_us, 24);
  EXPECT_EQ(sample.early_launches, 2);
}

TEST(Tracing, KernelsThatLaunchFromTheDeviceAreFound) {
#ifdef TEST_CUBIN
  const auto device_side_launchers = [](std::string_view bytes) {
    std::set<std::string> launchers;
    for (const auto& [symbol, function] : read_cubin(bytes).functions) {
      if (function.launches_from_device) launchers.insert(symbol);
    }
    return launchers;
  };
  const std::string cubin = os::read_file(TEST_CUBIN);
  EXPECT_EQ(device_side_launchers(cubin),
            (std::set<std::string>{"_Z6helperv", "graph_launcher", "parent", "through_helper"}));
  EXPECT_EQ(device_side_launchers(os::read_file(TEST_CUBIN ".whole")),
            std::set<std::string>{"graph_launcher"});
  EXPECT_TRUE(device_side_launchers(cubin.substr(0, 200)).empty());
#else
  GTEST_SKIP() << "needs nvcc";
#endif
}

}  // namespace
}  // namespace paceline
