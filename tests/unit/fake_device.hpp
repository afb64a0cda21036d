#pragma once

#include <algorithm>
#include <cmath>
#include <forward_list>
#include <utility>

#include "base/error.hpp"
#include "measure/device.hpp"

namespace paceline {

/// A GPU on a simulated clock, with one stream.
class FakeDevice : public Device, public Profiler {
 public:
  /// What a body calls. As on a real card, concurrent records slow a kernel by its threads, and
  /// serial ones by a fixed time.
  void launch(double duration_us, std::uint64_t threads = 1) {
    if (records_ == Records::concurrent) duration_us += 0.5e-6 * static_cast<double>(threads - 1);
    if (records_ == Records::serial) duration_us += kSerialOverheadUs;
    const double start = std::max(now_ + 4, busy_until_);
    busy_until_ = start + duration_us + paused_us(start, duration_us);
    Activity& activity = record(start, busy_until_, Activity::Kind::kernel);
    activity.threads = threads;
    activity.shape = digest_of({threads});
    instructions_ += static_cast<double>(threads);
    now_ += enqueue_us;
    ++launches;
    keep_heap_for_launch(is_following_);
    activity.stream = stream_id;
    activity.call = call("cuLaunchKernel");
  }
  /// Any function of the driver. Returns the id of the call.
  std::uint32_t call(const char* function, std::uint64_t handle = 0, bool is_pending = false) {
    const CallFacts facts = facts_of_call(function);
    if (facts.handling != Handling::none && (calls_ || is_following_))
      memory_.push_back({facts.handling == Handling::gives_back, handle, 1, facts.resource});
    if (calls_)
      calls_->made.push_back(
          {facts, function, ++call_id_, handle, is_pending, {nullptr}, {}, {caller, {}}});
    return call_id_;
  }
  void copy(const char* function, Activity::Kind kind, Activity::Host host, std::uint64_t bytes) {
    const double start = std::max(now_ + 4, busy_until_);
    Activity& activity = record(start, busy_until_ = start + 2, kind);
    std::tie(activity.host, activity.bytes, activity.stream) = std::tie(host, bytes, stream_id);
    activity.call = call(function);
  }
  void work_unseen(double duration_us) { busy_until_ = std::max(now_, busy_until_) + duration_us; }
  void work_on_host(double duration_us) { now_ += duration_us; }
  std::uint64_t allocate(std::uint64_t bytes) {
    next_address_ += std::uint64_t{1} << 36;
    if (records_ || is_following_) memory_.push_back({false, next_address_, bytes});
    return next_address_;
  }
  void free(std::uint64_t address) {
    if (records_ || is_following_) memory_.push_back({true, address});
  }

  void describe(Measurement& measurement) override {
    measurement.device.name = "Fake";
    measurement.device.nominal_mhz = 1980;
    measurement.device.display = frame_us > 0;
    measurement.device.power_limit_w = power_limit_w;
    measurement.setup.sm_count = 132;
  }
  CUstream_st* stream() override { return nullptr; }
  double now_us() override { return now_; }
  double cpu_wait_us() override { return 0; }
  void synchronize() override { now_ = std::max(now_, busy_until_) + 6; }
  void evict_cache() override { ++evictions; }

  Probe probe(double duration_us) override {
    Probe seen{clock_mhz(now_ + duration_us), tick_us, tick_us, paused_us(now_, duration_us)};
    if (seen.paused_us > 0) seen.longest_pause_us = kFramePauseUs;
    if (duration_us > 1000 && pause_us > 0) seen.paused_us = seen.longest_pause_us = pause_us;
    now_ += duration_us;
    return seen;
  }
  Canaries time_canaries() override {
    const double read_us = time_reads_us();
    now_ += 1700;
    return {{75 * 1980 / clock_mhz(now_), read_us, 62 * read_us / 87, 90 * read_us / 87}};
  }
  double time_reads_us() override {
    now_ += 600;
    return now_ < memory_busy_until_us ? 87 * 1.14 : 87;
  }
  double time_launches_us() override { return 2.5 * enqueue_us; }
  double time_enqueue_us() override {
    for (int i = 0; i < 4; ++i) keep_heap_for_launch(true);
    return enqueue_us;
  }
  double launch_count() override { return launch_count_; }
  double time_host_us() override { return 25; }
  Number time_bus_us() override { return 330; }
  std::string throttle() override { return throttle_reason; }
  std::string tracing_obstacle() override { return obstacle; }

  Trace trace(const Work& work, Records records) override {
    trace_ = {
        {}, {{{"kernel", 0, 0, {1}, {1}, 8, 0, {}, {}, {{code, 0, 0}}}, launches_from_device}}, 0};
    records_ = records;
    memory_.clear();
    serial_traces += static_cast<int>(records == Records::serial);
    work();
    records_.reset();
    if (spoil) spoil(trace_);
    return trace_;
  }
  void mark(Activity::Kind marker) override {
    record(now_ + 1, now_ + 2 + (records_ == Records::serial ? kSerialOverheadUs : 0), marker);
    now_ += 8;
  }
  DriverCalls count_calls(const Work& work, bool /*with_sites*/) override {
    const int before = launches;
    calls_.emplace();
    work();
    DriverCalls calls = *std::exchange(calls_, {});
    calls.default_stream = kDefaultStreamId;
    (is_graph ? calls.graph_launches : calls.direct_launches) = is_graph ? 1 : launches - before;
    calls.older_cupti = older_cupti;
    calls.local_bytes = {{"kernel", 256}};
    calls.arguments.add("kernel", digest_of({argument}));
    return calls;
  }
  void follow_resources(const Work& work) override {
    is_following_ = true;
    work();
    is_following_ = false;
  }
  void rehearse(const Work& work) override { work(); }
  void watch_graphs() override {}

  Profiler& profiler() override {
    if (!counters_refusal.empty()) throw Error(counters_refusal);
    return *this;
  }
  void start(std::size_t /*ranges*/) override { work_ = {}; }
  void open(const std::string& /*name*/) override { instructions_ = 0; }
  void close() override { work_[WorkCounter::instructions].push_back(instructions_); }
  WorkCounts finish(std::size_t /*ranges*/) override { return work_; }

  std::vector<MemoryEvent> take_memory_events() override { return std::exchange(memory_, {}); }
  double graph_memory_bytes(const Work& /*work*/) override { return graph_bytes; }
  double time_by_events_us(const Work& work) override {
    const double start = now_;
    work();
    synchronize();
    return ++events_ % bad_event_period == 0 ? -500 : busy_until_ - start;
  }
  double time_behind_gate_us(const Work& work, double gate_us) override {
    const double start = busy_until_ = now_ + gate_us;
    work();
    synchronize();
    return busy_until_ - start + kEventOverheadUs;
  }
  double time_gated_marker_us() override { return 1 + kEventOverheadUs; }

  static constexpr double kFramePauseUs = 595;
  static constexpr std::uint32_t kDefaultStreamId = 7;

  std::function<double(double now_us)> clock_mhz = [](double) { return 1980; };
  std::function<void(Trace&)> spoil;
  std::string obstacle;
  std::string throttle_reason;
  std::string counters_refusal;
  std::string older_cupti;
  std::string caller = "library_call";
  std::uint32_t stream_id = 13;
  bool keeps_heap_for_launches = false;
  Digest code = 1;
  std::uint64_t argument = 0;
  double pause_us = 0;  ///< A busy neighbour's, in every long probe.
  double frame_us = 0;  ///< If not zero, a display pauses the card this often.
  double tick_us = 0.032;
  double enqueue_us = 2;
  double power_limit_w = 700;
  double graph_bytes = 0;
  double memory_busy_until_us = 0;
  bool is_graph = false;
  bool launches_from_device = false;
  int bad_event_period = 1'000'000;
  int launches = 0;
  int evictions = 0;
  int serial_traces = 0;

 private:
  static constexpr double kSerialOverheadUs = 1.3;
  static constexpr double kEventOverheadUs = 2.15;

  void keep_heap_for_launch(bool is_counted) {
    if (keeps_heap_for_launches) kept_.emplace_front();
    if (is_counted) ++launch_count_;
  }

  double paused_us(double start_us, double duration_us) const {
    if (frame_us == 0) return 0;
    return kFramePauseUs *
           (std::floor((start_us + duration_us) / frame_us) - std::floor(start_us / frame_us));
  }

  Activity& record(double start_us, double end_us, Activity::Kind kind) {
    const auto to_ns = [&](double time_us) {
      const double ticks_us =
          traced_tick_us.value_or(tick_us) < 1 ? time_us : std::floor(time_us / tick_us) * tick_us;
      return static_cast<std::uint64_t>(std::llround(ticks_us * 1e3));
    };
    if (!records_) trace_.activities.clear();
    return trace_.activities.emplace_back(Activity{{to_ns(start_us), to_ns(end_us)}, kind});
  }

  double now_ = 1;
  double busy_until_ = 0;
  int events_ = 0;
  bool is_following_ = false;
  double launch_count_ = 0;
  std::forward_list<int> kept_;
  std::optional<DriverCalls> calls_;
  std::uint32_t call_id_ = 0;
  std::uint64_t next_address_ = 0;
  std::optional<Records> records_;
  std::vector<MemoryEvent> memory_;
  Trace trace_;
  double instructions_ = 0;
  WorkCounts work_;
};

}  // namespace paceline
