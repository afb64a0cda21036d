#include "measure/case.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "measure/gpu_sampler.hpp"
#include "measure/host_sampler.hpp"
#include "measure/range.hpp"
#include "measure/work.hpp"
#include "model/protocol.hpp"
#include "model/throughput.hpp"

namespace paceline {
namespace {

constexpr double kMostSamples = 1e5;

Number checked(const detail::Given& option, const char* name, double least, double most,
               const char* range) {
  if (!option.given) return std::nullopt;
  if (!(option.value >= least && option.value <= most)) {
    throw Error(std::string(name) + "() takes " + range);
  }
  return option.value;
}

std::string case_name(const std::string& test, const std::string& label) {
  if (label.find_first_of("\r\n") != std::string::npos) {
    throw Error("a label must not hold a line break");
  }
  return label.empty() ? test : test + "/" + label;
}

void refuse_gpu_options(const detail::Options& options) {
  for (const auto& [given, name] : {std::pair{options.cold_cache, "cold_cache"},
                                    {options.sustained_us.given, "sustained"},
                                    {options.max_launches.given, "max_launches"},
                                    {options.max_memory.given, "max_memory"},
                                    {options.no_allocations, "no_allocations"},
                                    {options.no_synchronization, "no_synchronization"}}) {
    if (given)
      throw Error(std::string(name) + "() is about the GPU. Remove it, or use gpu() for host()");
  }
}

/// All that the test says about a case before anything is measured.
Measurement declare(const std::string& test, const detail::Options& options) {
  if (!options.on_gpu) refuse_gpu_options(options);
  checked(options.samples, "samples", 1, kMostSamples, "a count from 1 to 100000");
  Measurement out;
  out.name = case_name(test, options.label);
  out.unoptimized = !options.build.optimized;
  out.setup.build_type = options.build.type;
  out.setup.cache = options.cold_cache ? "cold" : "";
  out.setup.sustained =
      checked(options.sustained_us, "sustained", 1, 36e8, "a time from 1 us to an hour")
          .has_value();
  out.setup.bytes = checked(options.bytes, "bytes", 0, 1e30, "a count of zero or more");
  out.setup.flops = checked(options.flops, "flops", 0, 1e30, "a count of zero or more");

  TestLimits& limits = out.limits;
  limits.tolerance_percent =
      checked(options.tolerance_percent, "tolerance_percent", 0, 1e6, "zero or more");
  limits.wall_tolerance_percent =
      checked(options.wall_tolerance_percent, "wall_tolerance_percent", 0, 1e6, "zero or more");
  limits.budget_us = checked(options.budget_us, "budget", 1e-6, 1e15, "a time above zero");
  limits.max_launches = checked(options.max_launches, "max_launches", 0, 1e19, "zero or more");
  limits.no_allocations = options.no_allocations;
  limits.no_synchronization = options.no_synchronization;
  limits.max_memory_bytes =
      checked(options.max_memory, "max_memory", 0, 1e30, "zero or more bytes");
  limits.first_call = options.first_call;
  for (const detail::Counter& counter : options.counters) {
    checked({true, counter.tolerance_percent}, "counter", 0, 1e6, "a tolerance of zero or more");
    if (counter.name.empty() ||
        !limits.counter_tolerance_percent.emplace(counter.name, counter.tolerance_percent).second)
      throw Error("counter(\"" + counter.name + "\"): give each counter a name of its own");
  }
  for (const std::string& name : options.ignore) limits.ignore.push_back(checked_gauge_name(name));
  for (const auto& [ratio, label] : options.at_most) {
    checked({true, ratio}, "at_most", 1e-9, 1e9, "a ratio above zero");
    limits.at_most.push_back({ratio, case_name(test, label), 0});
  }
  return out;
}

/// No clock here has more than six digits to give, and the rest would only fill files.
void drop_noise_digits(Measurement& measurement) {
  const auto shorten = [](double& value) { value = round_to_digits(value, 6); };
  for (std::vector<double>& times : measurement.samples_us.values) {
    std::for_each(times.begin(), times.end(), shorten);
  }
  std::for_each(measurement.warmup_us.begin(), measurement.warmup_us.end(), shorten);
  for (Number& canary : measurement.canaries_us.values) {
    if (canary) shorten(*canary);
  }
}

}  // namespace

Measurement measure_case(const std::string& test, const detail::Options& options,
                         const detail::Calls& body, unsigned attempt) {
  Measurement measurement = declare(test, options);
  const Range range(measurement.name.c_str());
  const std::string profiled = os::environment(protocol::kProfile);
  if (options.on_gpu && counts_work()) {
    count_work(current_device(attempt), options, body, measurement);
  } else if (options.on_gpu && profiled.empty()) {
    sample_gpu(current_device(attempt), options, body, measurement, attempt > 0);
  } else if (options.on_gpu) {
    run_for_profiler(current_device(attempt), options, body, belongs_to(measurement.name, profiled),
                     measurement);
  } else {
    measurement.device.name = os::cpu_model();
    sample_host(this_host(), options, body, measurement, attempt > 0);
  }
  drop_noise_digits(measurement);
  return measurement;
}

void resolve_ratios(std::vector<Measurement>& cases) {
  for (Measurement& measurement : cases) {
    for (AtMost& limit : measurement.limits.at_most) {
      const auto other = std::find_if(cases.begin(), cases.end(), [&](const Measurement& each) {
        return each.name == limit.other && &each != &measurement;
      });
      if (other == cases.end()) {
        throw Error("at_most() names " + limit.other +
                    ", which is not another case of this test. Measure it under that label");
      }
      limit.other_us = main_time_us(*other);
    }
  }
}

std::string describe(const Measurement& measurement) {
  std::vector<std::string> parts;
  for (const Metric metric : every<Metric>()) {
    const std::vector<double>& times = measurement.samples_us[metric];
    if (!times.empty())
      parts.push_back(std::string(name_of(metric)) + " " + format_time(median(times)));
  }
  const std::string throughput = describe_throughput(measurement, main_time_us(measurement));
  if (!throughput.empty()) parts.push_back(throughput);
  const std::size_t samples = measurement.samples_us[main_metric(measurement.samples_us)].size();
  parts.push_back(count_of(samples, "sample", "samples") +
                  " after a warm-up whose first call took " +
                  format_time(measurement.warmup_us.at(0)));
  if (const double peak = measurement.gauges.of(kPeakBytes).value_or(0); peak > 0)
    parts.push_back("peak memory " + format_number(peak / 1e6) + " MB");
  for (const auto& [key, number] : measurement.gauges) {
    const double value = number.value_or(0);
    if (const std::optional<std::string> name = counter_of(key))
      parts.push_back(*name + " " + format_number(value, value == std::floor(value) ? 1 : 3));
  }
  if (measurement.unsteady) parts.emplace_back("the warm-up never settled");
  if (!measurement.timer_note.empty())
    parts.push_back("timed by events: " + measurement.timer_note);
  return with_sweep(measurement.name, measurement.setup.sweep) + "  " + join(parts, ", ");
}

}  // namespace paceline
