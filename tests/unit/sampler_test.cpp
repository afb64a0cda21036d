#include <cmath>

#include "base/files.hpp"
#include "base/statistics.hpp"
#include "builders.hpp"
#include "fake_device.hpp"
#include "judge/gauges.hpp"
#include "measure/gpu_sampler.hpp"
#include "measure/host_sampler.hpp"
#include "measure/watch.hpp"

namespace paceline {
namespace {

class Sampling : public testing::Test {
 protected:
  Measurement sample(const std::function<void()>& body) {
    Measurement measurement;
    sample_gpu(device, options, detail::Repeater<const std::function<void()>&>{body}, measurement,
               attempt > 0);
    return measurement;
  }
  Measurement sample(double kernel_us) {
    return sample([&] { device.launch(kernel_us); });
  }

  static double slowest(const Measurement& measurement, Metric metric) {
    return *std::max_element(measurement.samples_us[metric].begin(),
                             measurement.samples_us[metric].end());
  }

  FakeDevice device;
  detail::Options options;
  unsigned attempt = 0;
};

TEST_F(Sampling, ABodyNeedsNoSynchronization) {
  const Measurement line = sample([&] {
    for (int i = 0; i < 50; ++i) device.launch(10);
  });
  EXPECT_EQ(line.setup.timer, "cupti");
  EXPECT_EQ(main_time_us(line), 500);
  EXPECT_EQ(line.gauges.of(kLaunches), 50);
  EXPECT_EQ(line.kernels.at(0).local_bytes, 256);
}

TEST_F(Sampling, WarmUpLastsUntilTimesHaveSettledAndNoLonger) {
  const Measurement line =
      sample([&] { device.launch(100 + 120'000 * std::pow(0.7, device.launches)); });
  EXPECT_GT(line.warmup_us.at(0), 120'000);
  EXPECT_LT(line.warmup_us.size(), 60U);
  EXPECT_LT(slowest(line, Metric::gpu), 101);
  EXPECT_FALSE(line.unsteady);
}

TEST_F(Sampling, ACaseWaitsWhileTheDriverClearsFreedMemory) {
  calibrate(device);
  const double quiet_from_us = device.memory_busy_until_us = device.now_us() + 150'000;
  double first_call_us = 0;
  const Measurement line = sample([&] {
    if (device.launches == 0) first_call_us = device.now_us();
    device.launch(10);
  });
  EXPECT_GT(first_call_us, quiet_from_us);
  EXPECT_EQ(line.canaries_us[Canary::read], 87);
  EXPECT_EQ(line.canaries_us[Canary::launch], 5);
}

TEST_F(Sampling, CanariesThatWereNotQuietAreTakenAgain) {
  device.memory_busy_until_us = 1e9;
  calibrate(device);
  device.memory_busy_until_us = 0;
  EXPECT_EQ(sample(10).canaries_us[Canary::read], 87);
}

TEST_F(Sampling, MemoryThatStaysBusyShowsInTheCanaries) {
  calibrate(device);
  device.memory_busy_until_us = 1e9;
  EXPECT_EQ(sample(10).canaries_us[Canary::read], 87 * 1.14);
}

TEST_F(Sampling, TimesThatNeverSettleAreReported) {
  EXPECT_TRUE(
      sample([&] { device.launch(1e5 * std::pow(1.1, std::min(device.launches, 30))); }).unsteady);
}

TEST_F(Sampling, AnIdleCardIsGivenTimeToRampUp) {
  device.clock_mhz = [](double now_us) { return std::min(1980.0, 300 + now_us / 500); };
  const Measurement line =
      sample([&] { device.launch(100 * 1980 / device.clock_mhz(device.now_us())); });
  EXPECT_LT(main_time_us(line), 103);
}

TEST_F(Sampling, ALockedClockIsWaitedForOnce) {
  device.clock_mhz = [](double) { return 1410; };
  EXPECT_EQ(sample(10).best_sm_mhz, 1410);
  const double start = device.now_us();
  sample(10);
  EXPECT_LT(device.now_us() - start, 20'000);
}

TEST_F(Sampling, ThrottlingThroughoutStillGivesSamples) {
  device.clock_mhz = [&](double) { return device.launches == 0 ? 1980 : 1300; };
  device.throttle_reason = "temperature";
  const Measurement line = sample(100);
  EXPECT_GE(line.samples_us[Metric::gpu].size(), 5U);
  EXPECT_EQ(std::tuple(line.sm_mhz, line.best_sm_mhz, line.throttle),
            std::tuple(1300, 1980, "temperature"));
}

TEST_F(Sampling, BurstsMeasureBeforeThePowerLimitAndSustainedAfterIt) {
  const std::string text = os::read_file(TEST_DATA "/h200-sustained-gemm.json");
  const json::Document recording(text, {});
  const auto at_ms = recording.root().at("at_ms").items();
  const auto time_us = recording.root().at("us_per_launch").items();
  const auto replay = [&] {
    const double start = device.now_us();
    std::size_t at = 1;  // The first holds the first call.
    return sample([&] {
      while (at + 1 < at_ms.size() &&
             at_ms[at].number() - at_ms[1].number() < (device.now_us() - start) / 1e3)
        ++at;
      device.launch(time_us[at].number());
    });
  };
  EXPECT_NEAR(main_time_us(replay()), 174.4, 1);
  options.sustained_us = {true, 2e5};
  EXPECT_NEAR(main_time_us(replay()), 195, 2.5);
}

TEST_F(Sampling, TheCountFollowsNoiseAndLength) {
  const auto count = [](const Measurement& line) { return line.samples_us[Metric::gpu].size(); };
  EXPECT_EQ(count(sample(10)), 30U);
  EXPECT_EQ(count(sample(1e6)), 3U);
  EXPECT_GT(count(sample([&] { device.launch(100 + device.launches * 7 % 11); })), 100U);
  options.samples = {true, 77};
  EXPECT_EQ(count(sample(500)), 77U);
}

TEST_F(Sampling, TwoCloseTimesInTurnEndItEarly) {
  int calls = 0;
  const Measurement line = sample([&] { device.launch(++calls % 2 == 0 ? 100 : 101.5); });
  EXPECT_EQ(line.samples_us[Metric::gpu].size(), 120U);
}

TEST_F(Sampling, ResetAndEvictionPrecedeEveryCallUntimed) {
  int calls = 0;
  options.cold_cache = true;
  options.reset = [&](CUstream_st*, std::size_t) { device.launch(1000); };
  const Measurement line = sample([&] {
    EXPECT_EQ(device.evictions, ++calls);
    device.launch(10);
  });
  EXPECT_EQ(slowest(line, Metric::gpu), 10);
  EXPECT_LT(slowest(line, Metric::wall), 30);
}

TEST_F(Sampling, AMissingRecordNeverMakesASampleFaster) {
  device.spoil = [](Trace& trace) {
    if (trace.activities.size() > 50) trace.activities.erase(trace.activities.end() - 2);
  };
  const Measurement line = sample([&] { device.launch(10), device.launch(10); });
  EXPECT_EQ(line.samples_us[Metric::gpu],
            std::vector<double>(line.samples_us[Metric::gpu].size(), 20));
  EXPECT_GE(line.invalid_samples, 1);
}

TEST_F(Sampling, WhatCuptiCannotSeeIsTimedByEventsWithTheCause) {
  const auto note = [&] {
    const Measurement line = sample(100);
    EXPECT_EQ(line.setup.timer, "events");
    EXPECT_EQ(main_time_us(line), 104);
    return line.timer_note;
  };
  device.launches_from_device = true;
  EXPECT_HAS(note(), "kernel launches work from the device");
  device.spoil = [](Trace& trace) { trace.activities.clear(); };
  EXPECT_HAS(note(), "did not deliver a valid record");
  device.obstacle = "the driver is older than CUPTI";
  EXPECT_EQ(note(), device.obstacle);
}

TEST_F(Sampling, ANegativeEventTimeIsNoSample) {
  device.obstacle = "none";
  device.bad_event_period = 2;
  const Measurement line = sample(100);
  EXPECT_EQ(line.samples_us[Metric::gpu], std::vector<double>(15, 104));
  device.bad_event_period = 1;
  EXPECT_HAS(error_of([&] { sample(100); }), "gave no valid time");
}

TEST_F(Sampling, ABodyWithoutGpuWorkIsAnError) {
  EXPECT_HAS(error_of([&] { sample([] {}); }), "did no GPU work");
}

TEST_F(Sampling, ANeighbourIsSeen) {
  device.pause_us = 1350;
  EXPECT_EQ(sample(10).longest_pause_us, 1350);
}

TEST_F(Sampling, WorkThatAnOlderCuptiMissesIsTimedByEventsOrNotAtAll) {
  device.older_cupti = "It is old";
  const auto partly_seen = [&] { device.launch(10), device.work_unseen(300); };
  EXPECT_EQ(sample(10).setup.timer, "cupti");
  EXPECT_EQ(sample(partly_seen).setup.timer, "events");
  EXPECT_THROW(sample([] {}), Error);
  device.pause_us = 1350;
  EXPECT_THROW(sample(partly_seen), Unavailable);
}

TEST_F(Sampling, WhatTracingAddsToManyThreadsIsTakenOut) {
  const auto wide = [&] { device.launch(223, 1 << 26); };  // Traced, it reads 256.6.
  const Measurement line = sample(wide);
  EXPECT_NEAR(main_time_us(line), 223.4, 0.01);
  EXPECT_NEAR(line.kernels.at(0).time_us, 223.4, 0.01);

  device.is_graph = true;
  device.serial_traces = 0;
  EXPECT_NEAR(main_time_us(sample(wide)), 223.4, 0.01);
  EXPECT_EQ(device.serial_traces, 0);
}

TEST_F(Sampling, ASecondTimerNeverAddsTimeAndIsSparedForFewThreads) {
  EXPECT_EQ(main_time_us(sample(10)), 10);
  EXPECT_EQ(device.serial_traces, 0);
  device.is_graph = true;
  const Measurement line = sample([&] {
    device.launch(100, 1 << 22);
    device.synchronize();
    device.work_on_host(500);
    device.launch(100);
  });
  EXPECT_NEAR(main_time_us(line), 202.1, 0.01);
}

TEST_F(Sampling, TheWholeCallIsCountedInLaunchesOfTheMoment) {
  const auto ratio = [&](double enqueue_us) {
    device.enqueue_us = enqueue_us;
    const Measurement line = sample([&] {
      for (int i = 0; i < 100; ++i) device.launch(1);
    });
    return line.gauges.of(kWallInLaunches).value_or(0);
  };
  EXPECT_NEAR(ratio(5), 101, 0.5);
  EXPECT_NEAR(ratio(7), 101, 0.5);
}

TEST_F(Sampling, ALongBodyWithSlowCallsGetsTheSamplesToShowThem) {
  const Measurement line = sample([&] { device.launch(device.launches % 4 == 0 ? 9000 : 3000); });
  EXPECT_GT(read_gauge(line, kGpuTail), 1000);
}

TEST_F(Sampling, PeaksAndLeaksAreTold) {
  const auto memory = [&](const std::function<void()>& allocate) {
    const Measurement line = sample([&] {
      allocate();
      device.launch(10);
    });
    return std::pair(*line.gauges.of(kPeakBytes), *line.gauges.of(kLeakedBytes));
  };
  using Bytes = std::pair<double, double>;
  EXPECT_EQ(memory([] {}), Bytes(0, 0));
  EXPECT_EQ(memory([&] {
              const auto held = device.allocate(400);
              device.free(device.allocate(800));
              device.free(device.allocate(600));
              device.free(held);
            }),
            Bytes(1200, 0));
  EXPECT_EQ(memory([&] { device.allocate(200); }), Bytes(200, 200));
  const Bytes at_times = memory([&] {
    if (device.launches % 4 == 0) device.allocate(200);
  });
  EXPECT_EQ(at_times.first, 200);
  EXPECT_NEAR(at_times.second, 50, 1);
  for (const std::size_t batch : {16U, 64U}) {
    std::vector<std::uint64_t> garbage;
    const auto collect_in_batches = [&] {
      garbage.push_back(device.allocate(200));
      if (garbage.size() < batch) return;
      for (const std::uint64_t block : std::exchange(garbage, {})) device.free(block);
    };
    EXPECT_EQ(memory(collect_in_batches), Bytes(200, 0));
  }
  std::uint64_t result = device.allocate(800);
  EXPECT_EQ(memory([&] { device.free(std::exchange(result, device.allocate(800))); }),
            Bytes(800, 0));
  options.reset = [&](CUstream_st*, std::size_t) { device.free(result); };
  EXPECT_EQ(memory([&] { result = device.allocate(800); }), Bytes(800, 0));

  options.reset = {};
  device.is_graph = true;
  device.graph_bytes = 4096;
  EXPECT_EQ(memory([] {}), Bytes(4096, 0));
}

TEST_F(Sampling, MemoryOfEveryOtherLongCallIsSeenInEitherPhase) {
  for (const int phase : {0, 1}) {
    const Measurement line = sample([&] {
      if (device.launches % 2 == phase) device.free(device.allocate(640));
      device.launch(1e5);
    });
    EXPECT_EQ(line.gauges.of(kPeakBytes), 640);
  }
}

TEST_F(Sampling, NoMoreIsTakenOutThanTracingCouldCost) {
  const Measurement line =
      sample([&] { device.launch(device.serial_traces > 0 ? 500 : 1000, 1 << 24); });
  EXPECT_GT(main_time_us(line), 985);
}

TEST_F(Sampling, SlowCallsFailOnlyIfEveryBaselineWouldHaveSeenThem) {
  const auto runs = [&](double kernel_us, int period, double factor, int phase) {
    std::vector<Measurement> lines;
    for (attempt = 0; attempt < kProcesses; ++attempt) {
      int call = phase;
      lines.push_back(
          sample([&] { device.launch(++call % period == 0 ? factor * kernel_us : kernel_us); }));
    }
    return lines;
  };
  for (const double kernel_us : {17.0, 1000.0, 5000.0}) {
    SCOPED_TRACE(kernel_us);
    const Case steady = recorded(runs(kernel_us, 1, 1, 0));
    EXPECT_EQ(check(runs(kernel_us, 4, 50, 0), &steady).verdict, Verdict::regressed);
    for (const int period : {3, 4, 5, 6, 7, 9, 10, 11, 15, 16, 29}) {
      const Case entry = recorded(runs(kernel_us, period, 10, 0));
      for (int phase = 1; phase < period; ++phase)
        EXPECT_EQ(check(runs(kernel_us, period, 10, phase), &entry).verdict, Verdict::pass)
            << "one call in " << period << ", phase " << phase;
    }
  }
}

TEST_F(Sampling, ACounterIsReadAfterTheSecondCall) {
  options.counters = {{"calls", [&] { return device.launches; }}};
  EXPECT_EQ(sample(10).gauges.of("counter:calls"), 2);
  options.counters = {{"ratio", [] { return std::nan(""); }}};
  EXPECT_HAS(error_of([&] { sample(10); }), "counter(\"ratio\") gave nan");
}

TEST(HostSampling, ShortBodiesAreBatched) {
  struct FakeHost : Host {
    double now_us() override { return now += 0.03; }
    double cpu_wait_us() override { return 0; }
    Probe probe(double duration_us) override {
      now += duration_us;
      return {20, 0};
    }
    double time_memory_canary_us() override { return 3000; }
    double now = 0;
  } host;
  const auto sample = [&](double call_us) {
    Measurement line;
    sample_host(
        host, {},
        [&](CUstream_st*, std::size_t calls) { host.now += call_us * static_cast<double>(calls); },
        line);
    return main_time_us(line);
  };
  EXPECT_NEAR(sample(0.004), 0.004, 0.00001);
  EXPECT_HAS(error_of([&] { sample(0); }), "paceline::keep()");
}

}  // namespace
}  // namespace paceline
