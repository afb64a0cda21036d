#pragma once

#include <algorithm>

#include "measure/device.hpp"

namespace paceline {

/// A GPU on a simulated clock, with one stream.
class FakeDevice : public Device {
 public:
  /// What a body calls.
  void launch(double duration_us) {
    const double start = std::max(now_ + 4, busy_until_);
    busy_until_ = start + duration_us;
    record(start, busy_until_, Activity::Kind::kernel);
    now_ += 2;
    ++launches;
  }

  void describe(Measurement& measurement) override {
    measurement.device.name = "Fake";
    measurement.device.nominal_mhz = 1980;
  }
  CUstream_st* stream() override { return nullptr; }
  double now_us() override { return now_; }
  double cpu_wait_us() override { return 0; }
  void synchronize() override { now_ = std::max(now_, busy_until_) + 6; }
  void evict_cache() override { ++evictions; }

  Probe probe(double duration_us) override {
    now_ += duration_us;
    return {clock_mhz(now_), duration_us > 1000 ? pause_us : 0.032, 0.032};
  }
  Canaries time_canaries() override {
    const double read_us = time_reads_us();
    now_ += 1700;
    return {{75, read_us, 62 * read_us / 87, 90 * read_us / 87}};
  }
  double time_reads_us() override {
    now_ += 600;
    return now_ < memory_busy_until_us ? 87 * 1.14 : 87;
  }
  double time_launches_us() override { return 5; }
  std::string throttle() override { return throttle_reason; }
  std::string tracing_obstacle() override { return obstacle; }

  Trace trace(const Work& work) override {
    trace_ = {{}, {{{"kernel", 0, 0, {1}, {1}, 8, 0, {}, {}}, launches_from_device}}, 0};
    work();
    if (spoil) spoil(trace_);
    return trace_;
  }
  void mark(Activity::Kind marker) override {
    record(now_ + 1, now_ + 2, marker);
    now_ += 8;
  }
  Census count_calls(const Work& work) override {
    const int before = launches;
    work();
    return {0, 0, static_cast<double>(launches - before), {{"kernel", 256}}};
  }
  double time_by_events_us(const Work& work) override {
    const double start = now_;
    work();
    synchronize();
    return ++events_ % bad_event_period == 0 ? -500 : busy_until_ - start;
  }

  std::function<double(double now_us)> clock_mhz = [](double) { return 1980; };
  std::function<void(Trace&)> spoil;
  std::string obstacle;
  std::string throttle_reason;
  double pause_us = 0.1;
  double memory_busy_until_us = 0;
  bool launches_from_device = false;
  int bad_event_period = 1'000'000;
  int launches = 0;
  int evictions = 0;

 private:
  void record(double start_us, double end_us, Activity::Kind kind) {
    trace_.activities.push_back(
        {{static_cast<std::uint64_t>(start_us * 1e3), static_cast<std::uint64_t>(end_us * 1e3)},
         kind});
  }

  double now_ = 1;
  double busy_until_ = 0;
  int events_ = 0;
  Trace trace_;
};

}  // namespace paceline
