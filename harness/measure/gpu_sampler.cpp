#include "measure/gpu_sampler.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "measure/census.hpp"
#include "measure/gpu_leaks.hpp"
#include "measure/pacing.hpp"
#include "measure/range.hpp"
#include "measure/second_timer.hpp"
#include "model/kernel_name.hpp"

namespace paceline {
namespace {

/// A sustained sample is back-to-back calls of about this length: a pause would rest the card.
constexpr double kSustainedSampleUs = 4e3;
constexpr double kTimeBudgetUs = 2e5;
constexpr double kWallBudgetUs = 2e4;
/// A host's speed flips within milliseconds, so the cost of a launch is soon out of date.
constexpr double kYardstickLifeUs = 50;
constexpr std::size_t kHostCanaryRounds = 6;
constexpr double kEventResolutionUs = 0.5;
/// A median between two ticks is uncertain by half of one, give or take the rounding.
constexpr double kResolutionInTicks = 0.6;

class Sampler {
 public:
  Sampler(Device& device, const detail::Options& options, const detail::Calls& body,
          Measurement& measurement, bool is_thorough = false)
      : device_(device),
        options_(options),
        is_thorough_(is_thorough),
        caller_(device, options, body),
        out_(measurement),
        watch_(device, out_),
        leaks_(caller_, out_) {}

  /// Returns whether a cache filled meanwhile.
  bool run() {
    device_.synchronize();
    watch_.settle_clock();
    // Beside a neighbour times never settle, and can only pass: long budgets would buy nothing.
    const bool has_neighbour = watch_.finds_neighbour();
    if (has_neighbour) patience_ = 0.05;
    watch_.time_canaries(has_neighbour);
    sample_us_ = warm_up(
        options_, [&] { return warm_up_once(); }, [&] { return device_.now_us(); },
        [&] { return watch_.clock_has_stopped_rising(); }, patience_ * kWarmUpBudgetUs, out_);
    out_.timer_note = count();

    if (!sustained()) watch_.rest();
    watch_.begin_samples();
    if (sustained()) heat();
    sample_wall();
    if (out_.timer_note.empty()) out_.timer_note = sample_by_trace();
    if (!out_.timer_note.empty()) sample_by_events();
    watch_.end_samples(sample_us_);
    if (!out_.samples_us[Metric::transfer].empty())
      out_.canaries_us[Canary::bus] = device_.time_bus_us();
    keep_steady_overhead();
    return look_longer();
  }

  void run_for_profiler(bool wanted) {
    {
      const Range range("warm-up");
      out_.warmup_us.push_back(caller_.time_by_host_us());
    }
    caller_.prepare();
    const Range range(wanted ? "profile" : "other case");
    out_.samples_us[Metric::wall].push_back(caller_.time_prepared_call_us());
    out_.setup.timer = "profiler";
  }

 private:
  bool sustained() const { return options_.sustained_us.given; }

  double warm_up_once() {
    if (out_.warmup_us.size() == 2) caller_.slow_calls = {};  // The first calls are slow by right.
    return caller_.time_by_host_us();
  }

  /// Takes the census. Returns why tracing cannot time the body, if it cannot.
  std::string count() {
    std::string obstacle = device_.tracing_obstacle();
    if (!obstacle.empty()) return obstacle;
    // A budget can fail the first process. All else takes more.
    const bool with_sites = is_thorough_ || options_.no_synchronization || options_.no_allocations;
    const std::optional<Census> census = take_census(
        caller_, with_sites, [&] { return watch_.finds_neighbour(); }, out_);
    if (!census) return "CUPTI started, but did not deliver a valid record of each kernel";
    if (!census->calls.unseen.empty()) return census->calls.unseen;
    census_ = *census;
    leaks_.note_traced(census_.left, 1);
    keep_work({census_.sample});
    return hidden_work({census_.sample});
  }

  static std::string hidden_work(const std::vector<TracedSample>& samples) {
    for (const TracedSample& sample : samples) {
      if (sample.launcher.empty()) continue;
      return short_kernel_name(sample.launcher) +
             " launches work from the device, which CUPTI does not see";
    }
    return {};
  }

  /// What the samples show of a call, beside its times.
  void keep_work(const std::vector<TracedSample>& samples) {
    out_.kernels = summarize_kernels(samples, caller_.calls);
    for (Kernel& kernel : out_.kernels) {
      const auto local = census_.calls.local_bytes.find(kernel.name);
      if (local != census_.calls.local_bytes.end()) kernel.local_bytes = local->second;
      const auto counted = census_.sample.kernels.find(kernel.name);
      kernel.fingerprint =
          counted == census_.sample.kernels.end() ? Fingerprint() : counted->second.fingerprint;
    }
    name_kernels(out_.kernels);
    const auto usual = [&](double TracedSample::*member) {
      return caller_.per_call(median_of(samples, member));
    };
    out_.gauges[kTransferBytes] = usual(&TracedSample::transfer_bytes);
    out_.traits[Trait::pageable_bytes] = usual(&TracedSample::pageable_bytes);
    out_.traits[Trait::early_launches] = usual(&TracedSample::early_launches);
    out_.traits[Trait::copy_overlap_us] = round_to_digits(usual(&TracedSample::copy_overlap_us), 4);
  }

  void heat() {
    const Range range("heat");
    if (!caller_.has_preparation()) caller_.calls = calls_within(kSustainedSampleUs, sample_us_);
    sample_us_ *= static_cast<double>(caller_.calls);
    const double end = device_.now_us() + options_.sustained_us.value;
    while (device_.now_us() < end) caller_.time_by_host_us();
  }

  SamplingGoal goal(double resolution_us) const {
    SamplingGoal goal;
    goal.exact_count = static_cast<std::size_t>(options_.samples.value);
    goal.least_time_us = options_.sustained_us.value;
    goal.time_budget_us = std::max(patience_ * kTimeBudgetUs, goal.least_time_us);
    // The tool may know a tighter tolerance than the test does, so aim at a fraction of 1%.
    const detail::Given& tolerance = options_.tolerance_percent;
    const bool only_transfers = census_.sample.operations > 0 && census_.sample.gpu_us == 0;
    goal.precision = tolerance.given ? tolerance.value / 1000 : (only_transfers ? 0.02 : 0.002);
    goal.resolution_us = resolution_us;
    return goal;
  }

  Bursts bursts() { return {caller_, watch_, sustained(), sample_us_}; }

  void note_invalid(std::size_t samples) {
    if (samples > 0)
      out_.invalid_samples = out_.invalid_samples.value_or(0) + static_cast<double>(samples);
  }

  void sample_wall() {
    const Range range("wall");
    SamplingGoal wall = goal(1);
    wall.least_time_us = 0;
    wall.time_budget_us = patience_ * kWallBudgetUs;
    wall.precision = 0.01;
    std::vector<double> in_launches;
    std::vector<double> body_us;
    std::vector<double> host_us;
    std::vector<double>& times_us = out_.samples_us[Metric::wall];
    // So that the heap grows only by what the body leaves.
    for (auto* each : {&in_launches, &body_us, &times_us})
      each->reserve(std::max(wall.exact_count, kMostAutomaticSamples + kUsualSamples));
    double enqueue_us = 0;
    double next_yardstick_us = 0;
    const auto time_sample_us = [&] {
      const double time_us = caller_.time_by_host_us();
      if (sustained()) return time_us;
      if (device_.now_us() >= next_yardstick_us) {
        enqueue_us = device_.time_enqueue_us();
        next_yardstick_us = device_.now_us() + kYardstickLifeUs;
      }
      in_launches.push_back(time_us / enqueue_us);
      body_us.push_back(caller_.body_us);
      return time_us;
    };
    time_host(host_us);
    leaks_.watch_host(census_.calls, [&] {
      // Refills caches after the probe.
      if (!sustained() && sample_us_ < kBurstUs) caller_.time_by_host_us();
      bursts().time(wall, times_us, time_sample_us);
    });
    if (sustained()) return;
    time_host(host_us);
    out_.gauges[kWallInLaunches] = round_to_digits(median(in_launches), 5);
    out_.traits[Trait::body_us] = round_to_digits(median(body_us), 4);
    out_.canaries_us[Canary::host] = median(host_us);
  }

  void keep_steady_overhead() {
    if (sustained()) return;
    const double quick_us = quantile(out_.samples_us[Metric::wall], kQuickCalls);
    out_.gauges[kSteadyOverhead] = round_to_digits(std::max(0.0, quick_us - busy_us(out_)), 4);
  }

  void time_host(std::vector<double>& times_us) {
    for (std::size_t i = 0; i < kHostCanaryRounds; ++i) times_us.push_back(device_.time_host_us());
  }

  /// After the samples, so that what it does to the card is in none of them.
  bool look_longer() {
    if (!sustained() && patience_ == 1) {
      SlowCallSearch(caller_.slow_calls)
          .finish(
              {[&] { return caller_.time_by_host_us(); }, [&] { return device_.cpu_wait_us(); }},
              median(out_.samples_us[Metric::wall]), is_thorough_, out_);
    }
    const bool has_filled = leaks_.finish(sample_us_);
    const auto is_idle = [&](const Site& each) { return !(out_.gauges.of(each.gauge) > 0); };
    out_.sites.erase(std::remove_if(out_.sites.begin(), out_.sites.end(), is_idle),
                     out_.sites.end());
    return has_filled;
  }

  /// Returns why tracing failed, if it did.
  std::string sample_by_trace() {
    const Range range("gpu");
    const SamplingGoal traced = goal(kResolutionInTicks * out_.tick_us.value_or(0));
    Bursts sampling = bursts();
    std::vector<TracedSample> samples;
    note_invalid(sampling.trace(traced, Records::concurrent, samples));
    if (samples.empty()) return "CUPTI dropped records, or gave invalid times, in every sample";
    std::string hidden = hidden_work(samples);
    if (!hidden.empty()) return hidden;
    keep_memory(samples.size());
    remove_cost(samples, find_tracing_cost(sampling, samples, traced, out_),
                out_.setup.sm_count.value_or(1));

    out_.setup.timer = "cupti";
    // Only here: events time work that no record shows, and the host's gaps.
    out_.fingerprint = census_.fingerprint;
    out_.counts_work = true;
    keep_work(samples);
    keep_times(samples, &TracedSample::gpu_us, Metric::gpu);
    keep_times(samples, &TracedSample::transfer_us, Metric::transfer);
    return {};
  }

  /// What the traced calls held and left behind.
  void keep_memory(std::size_t samples) {
    leaks_.note_traced(caller_.ledgers.holdings(), static_cast<double>(samples * caller_.calls));
    const double traced_bytes = caller_.ledgers.of(Resource::device).peak_bytes();
    Number& peak_bytes = out_.gauges[kPeakBytes];
    peak_bytes = std::max(peak_bytes, Number(census_.graph_bytes + traced_bytes));
  }

  void keep_times(const std::vector<TracedSample>& samples, double TracedSample::*time,
                  Metric metric) {
    std::vector<double>& times = out_.samples_us[metric];
    for (const TracedSample& sample : samples) {
      if (sample.*time > 0) times.push_back(caller_.per_call(sample.*time));
    }
    if (times.size() * 2 < samples.size()) times.clear();  // Most calls have no such work.
  }

  void sample_by_events() {
    const Range range("gpu");
    out_.setup.timer = "events";
    std::vector<double>& times = out_.samples_us[Metric::gpu];
    note_invalid(bursts().time(goal(kEventResolutionUs), times, [&] {
      caller_.prepare();
      const Range sample("sample");
      return caller_.per_call(device_.time_by_events_us([&] { caller_.call(); }));
    }));
    if (times.empty()) {
      throw Error("CUDA events gave no valid time, and " + out_.timer_note +
                  ". Run `paceline doctor`, or try another machine");
    }
  }

  Device& device_;
  const detail::Options& options_;
  bool is_thorough_;
  Caller caller_;
  Measurement& out_;
  Watch watch_;
  Census census_;
  GpuLeaks leaks_;
  double sample_us_ = 0;
  double patience_ = 1;  ///< The share of each time budget that may be used.
};

}  // namespace

void sample_gpu(Device& device, const detail::Options& options, const detail::Calls& body,
                Measurement& measurement, bool is_thorough) {
  device.describe(measurement);
  try {
    sample_when_filled(options, measurement, [&](const detail::Options& own) {
      return Sampler(device, own, body, measurement, is_thorough).run();
    });
  } catch (...) {
    device.watch_graphs();
    throw;
  }
  device.watch_graphs();
}

void run_for_profiler(Device& device, const detail::Options& options, const detail::Calls& body,
                      bool wanted, Measurement& measurement) {
  device.describe(measurement);
  Sampler(device, options, body, measurement).run_for_profiler(wanted);
}

}  // namespace paceline
