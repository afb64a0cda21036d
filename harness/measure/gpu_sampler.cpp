#include "measure/gpu_sampler.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "measure/pacing.hpp"
#include "measure/range.hpp"
#include "measure/watch.hpp"

namespace paceline {
namespace {

/// The power limit sets in after 25 ms of heavy work or more.
constexpr double kBurstUs = 1e4;
constexpr double kSustainedBurstUs = 5e4;
/// A sustained sample is back-to-back calls of about this length: a pause would rest the card.
constexpr double kSustainedSampleUs = 4e3;
constexpr double kTimeBudgetUs = 2e5;
constexpr double kWallBudgetUs = 2e4;
constexpr double kEventResolutionUs = 0.5;
constexpr int kMostFruitlessBursts = 5;

class Sampler {
 public:
  Sampler(Device& device, const detail::Options& options, const detail::Calls& body,
          Measurement& measurement)
      : device_(device), options_(options), body_(body), out_(measurement), watch_(device, out_) {}

  void run() {
    device_.synchronize();
    watch_.settle_clock();
    // Beside a neighbour times never settle, and can only pass: long budgets would buy nothing.
    const bool has_neighbour = watch_.finds_neighbour();
    if (has_neighbour) patience_ = 0.05;
    watch_.time_canaries(has_neighbour);
    sample_us_ = warm_up([&] { return time_by_host(); }, [&] { return device_.now_us(); },
                         [&] { return watch_.clock_has_stopped_rising(); },
                         patience_ * kWarmUpBudgetUs, out_);
    out_.timer_note = take_census();

    if (!sustained()) watch_.rest();
    watch_.begin_samples();
    if (sustained()) heat();
    sample_wall();
    if (out_.timer_note.empty()) out_.timer_note = sample_by_trace();
    if (!out_.timer_note.empty()) sample_by_events();
    watch_.end_samples();
  }

  void run_for_profiler(bool wanted) {
    {
      const Range range("warm-up");
      out_.warmup_us.push_back(time_by_host());
    }
    prepare();
    const Range range(wanted ? "profile" : "other case");
    out_.samples_us[Metric::wall].push_back(time_prepared_call());
    out_.setup.timer = "profiler";
  }

 private:
  bool sustained() const { return options_.sustained_us.given; }
  bool has_preparation() const { return options_.reset || options_.cold_cache; }
  void call_body() { body_(device_.stream(), calls_); }
  double per_call(double time) const { return time / static_cast<double>(calls_); }

  void prepare() {
    if (!has_preparation()) return;
    const Range range("reset");
    if (options_.reset) options_.reset(device_.stream(), 1);
    device_.synchronize();
    if (options_.cold_cache) device_.evict_cache();
  }

  double time_by_host() {
    prepare();
    return time_prepared_call();
  }

  double time_prepared_call() {
    const Range range("sample");
    const double start = device_.now_us();
    call_body();
    device_.synchronize();
    return per_call(device_.now_us() - start);
  }

  std::vector<TracedSample> trace_samples(std::size_t count, const Device::Work& work) {
    const auto burst = [&] {
      for (std::size_t i = 0; i < count; ++i) {
        prepare();
        device_.mark(Activity::Kind::open);  // It also closes the sample before.
        {
          const Range range("sample");
          work();
          device_.synchronize();
        }
        if (has_preparation() || i + 1 == count) device_.mark(Activity::Kind::close);
      }
    };
    return valid_samples(device_.trace(burst), count);
  }

  /// Counts what one untimed call does. Returns why tracing cannot time the body, if it cannot.
  std::string take_census() {
    std::string obstacle = device_.tracing_obstacle();
    if (!obstacle.empty()) return obstacle;
    const Range range("census");
    for (int tries = 0; tries < kMostFruitlessBursts; ++tries) {
      const auto samples =
          trace_samples(1, [&] { census_ = device_.count_calls([&] { call_body(); }); });
      if (samples.empty() || samples[0].launches < census_.direct_launches) continue;
      const TracedSample& sample = samples[0];
      if (sample.operations == 0) {
        throw Error("the body did no GPU work. Launch the work inside it, or use paceline::host()");
      }
      out_.counts[Count::operations] = sample.operations;
      out_.counts[Count::launches] = sample.launches;
      out_.counts[Count::bytes_copied] = sample.bytes_copied;
      out_.counts[Count::synchronizations] = census_.synchronizations;
      out_.counts[Count::allocations] = census_.allocations;

      only_transfers_ = sample.gpu_us == 0;
      keep_kernels(samples);
      return hidden_work(samples);
    }
    return "CUPTI started, but did not deliver a valid record of each kernel";
  }

  static std::string hidden_work(const std::vector<TracedSample>& samples) {
    for (const TracedSample& sample : samples) {
      if (!sample.launcher.empty()) {
        return sample.launcher + " launches work from the device, which CUPTI does not see";
      }
    }
    return {};
  }

  void keep_kernels(const std::vector<TracedSample>& samples) {
    out_.kernels = summarize_kernels(samples, calls_);
    for (Kernel& kernel : out_.kernels) {
      const auto local = census_.local_bytes.find(kernel.name);
      if (local != census_.local_bytes.end()) kernel.local_bytes = local->second;
    }
  }

  void heat() {
    const Range range("heat");
    if (!has_preparation()) calls_ = calls_within(kSustainedSampleUs, sample_us_);
    sample_us_ *= static_cast<double>(calls_);
    const double end = device_.now_us() + options_.sustained_us.value;
    while (device_.now_us() < end) time_by_host();
  }

  SamplingGoal goal(double resolution_us) const {
    SamplingGoal goal;
    goal.exact_count = static_cast<std::size_t>(options_.samples.value);
    goal.least_time_us = options_.sustained_us.value;
    goal.time_budget_us = std::max(patience_ * kTimeBudgetUs, goal.least_time_us);
    // The tool may know a tighter tolerance than the test does, so aim at a fraction of 1%.
    const detail::Given& tolerance = options_.tolerance_percent;
    goal.precision = tolerance.given ? tolerance.value / 1000 : (only_transfers_ ? 0.02 : 0.002);
    goal.resolution_us = resolution_us;
    return goal;
  }

  /// Calls `take(count)`, which adds its valid samples to `times`, until the goal is met.
  /// Returns false if it keeps adding none.
  template <class Take>
  bool sample_in_bursts(const SamplingGoal& goal, const std::vector<double>& times, Take take) {
    const double start = device_.now_us();
    const double longest = sustained() ? kSustainedBurstUs : kBurstUs;
    int fruitless = 0;
    while (const std::size_t count =
               next_burst(goal, times, device_.now_us() - start, sample_us_, longest)) {
      const std::size_t wanted = times.size() + count;
      take(count);
      if (times.size() < wanted) {
        out_.invalid_samples =
            out_.invalid_samples.value_or(0) + static_cast<double>(wanted - times.size());
      }
      fruitless = times.size() + count > wanted ? 0 : fruitless + 1;
      if (fruitless == kMostFruitlessBursts) return false;
      watch_.after_burst();
      if (!sustained()) watch_.rest();
    }
    return true;
  }

  void sample_wall() {
    const Range range("wall");
    SamplingGoal wall = goal(1);
    wall.least_time_us = 0;
    wall.time_budget_us = patience_ * kWallBudgetUs;
    wall.precision = 0.01;
    std::vector<double>& times = out_.samples_us[Metric::wall];
    if (!sustained() && sample_us_ < kBurstUs) time_by_host();  // Refills caches after the probe.
    sample_in_bursts(wall, times, [&](std::size_t count) {
      while (count-- > 0) times.push_back(time_by_host());
    });
  }

  /// Returns why tracing failed, if it did.
  std::string sample_by_trace() {
    const Range range("gpu");
    std::vector<TracedSample> samples;
    std::vector<double> times;
    const bool done =
        sample_in_bursts(goal(out_.tick_us.value_or(0) / 2), times, [&](std::size_t count) {
          for (TracedSample& sample : trace_samples(count, [&] { call_body(); })) {
            if (sample.operations > 0) samples.push_back(std::move(sample));
          }
          drop_short_samples(samples);
          times.clear();
          for (const TracedSample& sample : samples) {
            times.push_back(per_call(sample.gpu_us > 0 ? sample.gpu_us : sample.transfer_us));
          }
        });
    if (!done) return "CUPTI dropped records, or gave invalid times, in every sample";
    std::string hidden = hidden_work(samples);
    if (!hidden.empty()) return hidden;

    out_.setup.timer = "cupti";
    keep_kernels(samples);
    keep_times(samples, &TracedSample::gpu_us, Metric::gpu);
    keep_times(samples, &TracedSample::transfer_us, Metric::transfer);
    return {};
  }

  void keep_times(const std::vector<TracedSample>& samples, double TracedSample::*time,
                  Metric metric) {
    std::vector<double>& times = out_.samples_us[metric];
    for (const TracedSample& sample : samples) {
      if (sample.*time > 0) times.push_back(per_call(sample.*time));
    }
    if (times.size() * 2 < samples.size()) times.clear();  // Most calls have no such work.
  }

  void sample_by_events() {
    const Range range("gpu");
    out_.setup.timer = "events";
    std::vector<double>& times = out_.samples_us[Metric::gpu];
    const bool done = sample_in_bursts(goal(kEventResolutionUs), times, [&](std::size_t count) {
      while (count-- > 0) {
        prepare();
        const Range sample("sample");
        const double time = device_.time_by_events_us([&] { call_body(); });
        if (time > 0) times.push_back(per_call(time));
      }
    });
    if (!done) {
      throw Error("CUDA events gave no valid time, and " + out_.timer_note +
                  ". Run `paceline doctor`, or try another machine");
    }
  }

  Device& device_;
  const detail::Options& options_;
  const detail::Calls& body_;
  Measurement& out_;
  Watch watch_;
  Census census_;
  std::size_t calls_ = 1;  ///< Calls of the body in one sample.
  double sample_us_ = 0;
  double patience_ = 1;  ///< The share of each time budget that may be used.
  bool only_transfers_ = false;
};

}  // namespace

void sample_gpu(Device& device, const detail::Options& options, const detail::Calls& body,
                Measurement& measurement) {
  device.describe(measurement);
  Sampler(device, options, body, measurement).run();
}

void run_for_profiler(Device& device, const detail::Options& options, const detail::Calls& body,
                      bool wanted, Measurement& measurement) {
  device.describe(measurement);
  Sampler(device, options, body, measurement).run_for_profiler(wanted);
}

}  // namespace paceline
