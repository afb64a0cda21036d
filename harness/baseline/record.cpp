#include "baseline/record.hpp"

#include <algorithm>
#include <map>

#include "base/statistics.hpp"
#include "base/text.hpp"

namespace paceline {
namespace {

double stored(double value) { return round_to_digits(value, 4); }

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
  if (expected) {
    usual.call_us = expected->call_us;
    usual.witnesses = expected->witnesses;
  }

  FitProcesses fit;
  for (const Measurement& process : processes) {
    Machine machine = assess(process, usual).for_medians();
    bool is_fit = !machine.is_disturbed();
    if (is_fit && expected) {
      machine = assess(process, *expected).for_medians();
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
  Tolerance tolerance = gauge_of(key_of(metric)).tolerance;
  if (metric == Metric::gpu) tolerance.floor = gpu_floor_us(all.front());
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
  // A kernel's code is optimized in any type of build, unless it is compiled with -G.
  return process.unoptimized ||
         (has_times(process) && lower_case(process.setup.build_type) == "debug");
}

Reference make_reference(const Processes& processes, const Card& card, const Origin& origin) {
  Reference reference;
  const Measurement& first = *processes.front();
  CanaryTimes canaries_us = canaries_of_moments(processes);
  for (const Canary canary : every<Canary>()) {
    if (first.canaries_us[canary] && !is_of_moment(canary))
      canaries_us[canary] = card.canaries_us()[canary];
  }
  for (std::vector<double>& times : canaries_us.values)
    std::transform(times.begin(), times.end(), times.begin(), stored);
  set_canaries(reference, canaries_us);
  reference.values = values_of(processes);
  reference.throttle = usual_throttle(processes);
  reference.traits = traits_of(processes);
  reference.kernels = kernels_of(processes);
  for (Kernel& kernel : reference.kernels) kernel.time_us = stored(kernel.time_us);
  reference.sites = sites_of(processes);
  reference.fingerprint = fingerprint_of(processes);
  if (has_times(first)) reference.origin = origin;
  if (is_kernel(reference.values)) reference.kind.name = first.device.name;
  reference.origin.software = first.software;
  return reference;
}

std::optional<Mismatch> mismatch_among(const Processes& processes) {
  const Setup setup = setup_of(processes);
  Values first = values_of({processes.front()});
  first.erase(kOverhead);  // A process may lack wall times.
  for (const Measurement* process : processes) {
    if (auto found = find_mismatch(setup, first, *process)) return found;
  }
  return std::nullopt;
}

Kind nearest_kind(const std::map<std::string, Kind>& kinds, const Kind& own) {
  const auto is_empty = [](auto& a, auto& b) { return a.empty() == b.empty(); };
  const auto& times = own.canaries_us.values;
  for (const auto& [name, kind] : kinds) {
    if (std::equal(times.begin(), times.end(), kind.canaries_us.values.begin(), is_empty) &&
        match_kind(kind.canaries_us, own.canaries_us).distance < kSameKindDistance)
      return kind;
  }
  return own;
}

void inherit(Reference old, Reference& fresh) {
  lift_ceiling(old);
  // A kind without canaries was of a command that had none, and any card passed for it.
  if (old.kind.canaries_us.values != CanaryTimes().values) fresh.kind = old.kind;
  fresh.extra_evidence = old.extra_evidence;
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
