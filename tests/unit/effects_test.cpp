// What the sampler sees of a call beside its times: waits, streams, leaks and rare slow calls.

#include <deque>
#include <list>

#include "base/machine.hpp"
#include "builders.hpp"
#include "fake_device.hpp"
#include "measure/gpu_sampler.hpp"

namespace paceline {
namespace {

class CallEffects : public testing::Test {
 protected:
  using Body = std::function<void()>;

  /// The call is one kernel, and then `more`.
  Measurement sample(const Body& more, double kernel_us = 50) {
    const Body body = [&] {
      device.launch(kernel_us);
      more();
    };
    Measurement line;
    sample_gpu(device, options, detail::Repeater<const Body&>{body}, line);
    return line;
  }
  Number gauge(const char* key, const Body& more) { return sample(more).gauges.of(key); }

  FakeDevice device;
  detail::Options options;
  std::uint64_t handles = 0;
};

TEST_F(CallEffects, CallsThatBlockAreWaits) {
  for (const char* function :
       {"cuStreamSynchronize", "cuEventSynchronize", "cuMemFree_v2", "cuMemFreeHost"})
    EXPECT_EQ(gauge(kWaits, [&] { device.call(function, 1); }), 1) << function;
  for (const char* function : {"cuMemFreeAsync", "cuEventDestroy", "cuStreamQuery"})
    EXPECT_EQ(gauge(kWaits, [&] { device.call(function, 1); }), 0) << function;
  EXPECT_EQ(gauge(kWaits,
                  [&] {
                    for (int i = 0; i < 50; ++i) device.call("cuStreamQuery", 1 + i % 2, true);
                  }),
            1);
  EXPECT_EQ(gauge(kWaits,
                  [&] {
                    for (unsigned i = 1; i < 50; ++i) device.call("cuEventQuery", i, true);
                  }),
            0);
}

TEST_F(CallEffects, ACopyWaitsByItsMemory) {
  using Host = Activity::Host;
  const auto waits = [&](const char* function, Host host, std::uint64_t bytes = 64) {
    const auto kind = host == Host::none ? Activity::Kind::device_copy : Activity::Kind::transfer;
    return gauge(kWaits, [&] { device.copy(function, kind, host, bytes); });
  };
  EXPECT_EQ(waits("cuMemcpy", Host::none), 0);
  EXPECT_EQ(waits("cuMemcpy", Host::pinned), 1);
  EXPECT_EQ(waits("cuMemcpyAsync", Host::pinned), 0);
  EXPECT_EQ(waits("cuMemcpyAsync", Host::pageable_target), 1);
  EXPECT_EQ(waits("cuMemcpyAsync", Host::pageable_source), 0);
  EXPECT_EQ(waits("cuMemcpyAsync", Host::pageable_source, 3 << 20), 1);
}

TEST_F(CallEffects, TheDefaultStreamCountsOnlyWhereAnotherWasGiven) {
  device.stream_id = FakeDevice::kDefaultStreamId;
  EXPECT_EQ(gauge(kDefaultStream, [] {}), Number());
  options.takes_stream = true;
  const Measurement line = sample([] {});
  EXPECT_EQ(line.gauges.of(kDefaultStream), 1);
  EXPECT_EQ(line.sites.at(0).function, device.caller);
  ++device.stream_id;
  EXPECT_EQ(gauge(kDefaultStream, [] {}), 0);
}

TEST_F(CallEffects, AHandleThatIsNeverGivenBackLeaks) {
  for (const auto& [key, create] : {std::pair{kLeakedEvents, "cuEventCreate"},
                                    {kLeakedStreams, "cuStreamCreate"},
                                    {kLeakedGraphs, "cuGraphCreate"},
                                    {kLeakedObjects, "cuTexObjectCreate"},
                                    {kLeakedPinned, "cuMemHostAlloc"}}) {
    const Measurement line = sample([&, function = create] { device.call(function, ++handles); });
    EXPECT_EQ(line.gauges.of(key), 1) << key;
    EXPECT_EQ(line.sites.back().call, create);
  }
}

TEST_F(CallEffects, APoolOrACacheThatFillsIsNoLeak) {
  for (const std::size_t size : {1U, 20U, 300U, 1000U}) {
    std::deque<std::uint64_t> events;
    std::list<std::array<char, 500>> cache;
    const Measurement line = sample([&] {
      device.call("cuEventCreate", events.emplace_back(++handles));
      cache.emplace_back();
      if (events.size() <= size) return;
      device.call("cuEventDestroy", events.front());
      events.pop_front();
      cache.pop_front();
    });
    EXPECT_EQ(line.gauges.of(kLeakedEvents), 0) << size;
    EXPECT_EQ(line.gauges.of(kLeakedHeap).value_or(0), 0) << size;
  }
}

TEST_F(CallEffects, ASearchThatRunsOutOfTimeProvesNoLeak) {
  const auto leak = [&] { device.call("cuEventCreate", ++handles); };
  EXPECT_FALSE(sample(leak).leaks_unproven);
  EXPECT_FALSE(sample([] {}, 5000).leaks_unproven);
  const Measurement slow = sample(leak, 5000);
  EXPECT_TRUE(slow.leaks_unproven);
  EXPECT_EQ(slow.gauges.of(kLeakedEvents), 1);
}

TEST_F(CallEffects, ACallIsMeasuredOnceItsCacheHasFilled) {
  double calls = 0;
  options.counters.push_back({"calls", [&] { return calls; }, 0});
  const Measurement line = sample([&] {
    if (++calls > 200) return;
    device.call("cuMemAlloc_v2", ++handles);
    device.launch(30);
  });
  EXPECT_EQ(line.gauges.of(kAllocations), 0);
  EXPECT_EQ(line.gauges.of(kPeakBytes), 0);
  EXPECT_NEAR(main_time_us(line), 50, 1);
  EXPECT_EQ(line.gauges.of(std::string(kCounter) + "calls"), 2);
  EXPECT_GE(line.warmup_us.at(0), 80);
}

TEST_F(CallEffects, TheHeapLeaksBlockByBlockOrByDoublingButNotForTheDriver) {
  if (!os::heap_bytes()) GTEST_SKIP() << "this allocator does not tell the C library";
  for (const bool has_run_graph : {false, true}) {
    device.keeps_heap_for_launches = has_run_graph;
    EXPECT_EQ(gauge(kLeakedHeap, [&] { device.launch(1); }), 0);
    std::list<int> blocks;
    EXPECT_NEAR(*gauge(kLeakedHeap, [&] { blocks.emplace_back(); }), has_run_graph ? 24 : 32, 4);
    std::vector<std::array<char, 256>> log;
    EXPECT_GE(gauge(kLeakedHeap, [&] { log.emplace_back(); }), 240);
  }
}

TEST_F(CallEffects, OneFarSlowerCallInFiftyFailsInAnyPhase) {
  const auto runs = [&](int period, int phase) {
    std::vector<Measurement> lines(kProcesses);
    std::generate(lines.begin(), lines.end(), [&] {
      int call = phase;
      return sample([&] { device.work_on_host(++call % period == 0 ? 5000 : 0); });
    });
    return lines;
  };
  const Case steady = recorded(runs(1'000'000, 0));
  for (const int period : {20, 50}) {
    const Case entry = recorded(runs(period, 0));
    for (int phase = 0; phase < period; phase += 7) {
      const std::vector<Measurement> run = runs(period, phase);
      EXPECT_EQ(check(run, &steady).verdict, Verdict::regressed) << period << " " << phase;
      EXPECT_EQ(check(run, &entry).verdict, Verdict::pass) << period << " " << phase;
    }
  }
}

[[gnu::noinline]] Stack stack_of_a_local_function() {
  Stack stack = capture_stack();
  keep(stack);
  return stack;
}

TEST(Stacks, HoldFunctionsThatNoLibraryExports) {
  const std::vector<Frame> frames = frames_of(stack_of_a_local_function());
  EXPECT_TRUE(std::any_of(frames.begin(), frames.end(), [](const Frame& each) {
    return contains(each.symbol, "stack_of_a_local_function");
  }));
}

TEST(Stacks, TheCallerIsTheFirstFunctionOutsideCuda) {
  const auto caller = [](std::vector<Frame> frames) {
    frames.insert(frames.begin(), {{"test", "_Z8callbackv"},
                                   {"libcupti.so.13", ""},
                                   {"libcuda.so.1", ""},
                                   {"test", "libcudart_static_0f"},
                                   {"test", "cudaLaunchKernel"}});
    const CallingFunction found = calling_function(frames, "_Z4scanPf");
    return found.function + "|" + found.through;
  };
  EXPECT_EQ(caller({{"test", "_Z4scanPf"}, {"test", "_ZN3lib3runIfEEvPT_"}}), "lib::run|");
  EXPECT_EQ(
      caller({{"libcublas.so.13", ""}, {"libcublas.so.13", "cublasSdot_v2"}, {"test", "_Z4normv"}}),
      "norm|cublasSdot_v2");
  EXPECT_EQ(caller({{"test", "_ZN6thrust6V_3_004sortIPfEEvT_"}, {"test", "_Z4rankv"}}),
            "rank|thrust::sort");
  EXPECT_EQ(caller({{"libstripped.so", ""}}), "libstripped.so|");
}

}  // namespace
}  // namespace paceline
