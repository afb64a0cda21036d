#include "judge/reference.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "judge/kind.hpp"
#include "judge/machine.hpp"

namespace paceline {
namespace {

double stored(double value) { return round_to_digits(value, 4); }

std::vector<double> medians_of(const Processes& processes, Metric metric) {
  std::vector<double> medians;
  for (const Measurement* process : processes)
    medians.push_back(stored(median(process->samples_us[metric])));
  const auto absent = static_cast<std::size_t>(std::count(medians.begin(), medians.end(), 0.0));
  // A process without copies took no time for them. One without wall times is simply unknown.
  if (absent == medians.size() || (absent > 0 && metric != Metric::transfer)) medians.clear();
  return medians;
}

}  // namespace

FitProcesses select_fit(const std::vector<Measurement>& processes, const Number& usual_mhz) {
  Number best_mhz = usual_mhz;
  for (const Measurement& process : processes) best_mhz = std::max(best_mhz, process.sm_mhz);
  FitProcesses selection;
  for (const Measurement& process : processes) {
    std::string obstacle = disturbance(process, best_mhz);
    if (obstacle.empty()) obstacle = host_disturbance(process);
    if (obstacle.empty()) selection.processes.push_back(&process);
    if (selection.obstacle.empty()) selection.obstacle = std::move(obstacle);
  }
  return selection;
}

Reference make_reference(const Processes& processes, const std::string& date,
                         const std::string& commit) {
  Reference reference;
  for (const Metric metric : every<Metric>())
    reference.medians_us[metric] = medians_of(processes, metric);
  reference.canaries_us = canaries_of(processes);
  for (std::vector<double>& times : reference.canaries_us.values) {
    std::transform(times.begin(), times.end(), times.begin(), stored);
  }
  std::vector<double> clocks;
  for (const Measurement* process : processes) {
    if (process->sm_mhz) clocks.push_back(*process->sm_mhz);
    for (const Count count : every<Count>()) {
      reference.counts[count] = std::max(reference.counts[count], process->counts[count]);
    }
  }
  if (!clocks.empty()) reference.sm_mhz = stored(median(clocks));
  reference.kernels = kernels_of(processes);
  for (Kernel& kernel : reference.kernels) kernel.time_us = stored(kernel.time_us);
  reference.origin = {date, commit, processes.front()->software, {}};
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

std::vector<Measurement> processes_of(const Reference& reference, const Setup& setup) {
  std::vector<Measurement> processes(
      reference.medians_us[main_metric(reference.medians_us)].size());
  for (std::size_t i = 0; i < processes.size(); ++i) {
    Measurement& process = processes[i];
    process.setup = setup;
    process.software = reference.origin.software;
    process.counts = reference.counts;
    process.kernels = reference.kernels;
    for (const Metric metric : every<Metric>()) {
      const std::vector<double>& medians = reference.medians_us[metric];
      if (!medians.empty()) process.samples_us[metric] = {medians[i % medians.size()]};
    }
    for (const Canary canary : every<Canary>()) {
      const std::vector<double>& times = reference.canaries_us[canary];
      if (!times.empty()) process.canaries_us[canary] = times[i % times.size()];
    }
  }
  return processes;
}

}  // namespace paceline
