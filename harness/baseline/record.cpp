#include "baseline/record.hpp"

#include <algorithm>
#include <map>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/band.hpp"
#include "judge/gauges.hpp"

namespace paceline {
namespace {

double stored(double value) { return round_to_digits(value, 4); }

std::vector<double> stored_medians(const Processes& processes, Metric metric) {
  std::vector<double> medians;
  for (const Measurement* process : processes)
    medians.push_back(stored(median(process->samples_us[metric])));
  const auto absent = static_cast<std::size_t>(std::count(medians.begin(), medians.end(), 0.0));
  // A process without copies took no time for them. One without wall times is simply unknown.
  if (absent == medians.size() || (absent > 0 && metric != Metric::transfer)) medians.clear();
  return medians;
}

/// Why the driver held the clock down, if it did in most of the processes.
std::string usual_throttle(const Processes& processes) {
  Processes throttled;
  std::copy_if(processes.begin(), processes.end(), std::back_inserter(throttled),
               [](const Measurement* process) { return !process->throttle.empty(); });
  return 2 * throttled.size() > processes.size() ? throttled.front()->throttle : "";
}

}  // namespace

FitProcesses select_fit(const std::vector<Measurement>& processes,
                        const std::optional<Expectation>& expected) {
  // Among themselves: some bodies, and some cards, are throttled whenever they run.
  Expectation usual;
  usual.throttled = !usual_throttle(all_of(processes)).empty();
  for (const Measurement& process : processes)
    usual.sm_mhz = std::max(usual.sm_mhz, process.sm_mhz);

  FitProcesses fit;
  for (const Measurement& process : processes) {
    Machine machine = assess(process, usual);
    bool is_fit = !machine.is_disturbed();
    if (is_fit && expected) {
      machine = assess(process, *expected);
      is_fit = !machine.is_disturbed() && !machine.is_degraded;
    }
    if (is_fit) {
      fit.processes.push_back(&process);
    } else if (fit.obstacles.empty()) {
      fit.obstacles = std::move(machine.effects);
    }
  }
  return fit;
}

Processes without_outlier(Processes fit, const std::vector<Measurement>& all) {
  std::map<std::size_t, double> by_layout;
  for (const Measurement* process : fit) {
    double& slowest_us = by_layout[static_cast<std::size_t>(process - all.data()) % kProcesses];
    slowest_us = std::max(slowest_us, main_time_us(*process));
  }
  std::vector<double> times_us;
  times_us.reserve(by_layout.size());
  for (const auto& each : by_layout) times_us.push_back(each.second);
  const Metric metric = main_metric(all.front().samples_us);
  Tolerance tolerance = default_tolerance(figure_of(metric));
  if (metric == Metric::gpu) tolerance.floor_us = gpu_floor_us(all.front());
  if (const Number most_us = slowest_but_outlier(std::move(times_us), tolerance)) {
    const auto is_outlier = [&](auto* process) { return main_time_us(*process) > *most_us; };
    fit.erase(std::remove_if(fit.begin(), fit.end(), is_outlier), fit.end());
  }
  return fit;
}

bool needs_more_to_record(const std::vector<Measurement>& processes) {
  if (is_unoptimized(processes.front()) || processes.size() >= 2 * kProcesses) return false;
  if (processes.size() < kProcesses) return true;
  const Processes fit = select_fit(processes, std::nullopt).processes;
  if (fit.size() < kProcesses) return fit.size() > 1;  // Else there is no hope.
  return without_outlier(fit, processes).size() < fit.size();
}

bool is_unoptimized(const Measurement& process) {
  return process.unoptimized || lower_case(process.setup.build_type) == "debug";
}

Reference make_reference(const Processes& processes, const Card& card, const Origin& origin) {
  Reference reference;
  for (const Metric metric : every<Metric>())
    reference.medians_us[metric] = stored_medians(processes, metric);
  const Measurement& first = *processes.front();
  for (const Canary canary : every<Canary>()) {
    if (first.canaries_us[canary]) reference.canaries_us[canary] = card.canaries_us()[canary];
  }
  std::vector<double> clocks;
  for (const Measurement* process : processes) {
    if (process->sm_mhz) clocks.push_back(*process->sm_mhz);
    if (const Number& launch_us = process->canaries_us[Canary::launch])
      reference.canaries_us[Canary::launch].push_back(*launch_us);
  }
  for (std::vector<double>& times : reference.canaries_us.values)
    std::transform(times.begin(), times.end(), times.begin(), stored);
  if (!clocks.empty()) reference.sm_mhz = stored(median(clocks));
  reference.power_limit_w = first.device.power_limit_w;
  reference.throttle = usual_throttle(processes);
  reference.counts = counts_of(processes);
  reference.gauges = gauges_of(processes);
  reference.traits = traits_of(processes);
  reference.kernels = kernels_of(processes);
  for (Kernel& kernel : reference.kernels) kernel.time_us = stored(kernel.time_us);
  reference.fingerprint = fingerprint_of(processes);
  reference.origin = origin;
  reference.origin.software = first.software;
  return reference;
}

void carry_extras(const Reference& old, Reference& fresh) {
  fresh.extra = old.extra;
  fresh.extra_canaries = old.extra_canaries;
  fresh.origin.extra = old.origin.extra;
  for (Kernel& kernel : fresh.kernels) {
    for (const Kernel& before : old.kernels) {
      if (before.name == kernel.name && !before.extra.empty()) kernel.extra = before.extra;
    }
  }
}

}  // namespace paceline
