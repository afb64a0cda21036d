#include "model/measurement.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "model/kernel_name.hpp"
#include "model/schema.hpp"

namespace paceline {
namespace {

/// Leaves in `measurement` what it read before a fault, which names the case that it belongs to.
void read_into(Measurement& measurement, const json::Node& object) {
  if (const auto format = object.find("format")) check_format(*format);
  json::Reader::read(object, measurement);
}

Measurement parse_line(std::string_view line, const std::string& file, std::size_t number) {
  Measurement measurement;
  try {
    const json::Document document(
        line, {file, "Correct the command that wrote it: one JSON object a line.", number});
    read_into(measurement, document.root());
  } catch (const Error& error) {
    return unmeasured(measurement.name, Status::error, error.what(), measurement.device.name);
  }
  return measurement;
}

void keep_agreed(Fingerprint& kept, const Fingerprint& other) {
  for (const Part part : every<Part>()) {
    if (kept[part] != other[part]) kept[part] = 0;
  }
}

}  // namespace

void Output::add(Measurement line) {
  if (line.name.empty()) {
    faults.push_back({line.status, std::move(line.reason)});
  } else {
    lines.push_back(std::move(line));
  }
}

void Evidence::add(Measurement line) {
  if (line.status == Status::measured) {
    processes.reserve(processes.size() + 1);  // They are few and large, and cases are many.
    processes.push_back(std::move(line));
  } else {
    add(Absence{line.status, std::move(line.reason), Skip::by_itself, std::move(line.setup.sweep)});
  }
}

void Evidence::add(Absence more) {
  if (!absence || more.status > absence->status) absence = std::move(more);
}

Measurement unmeasured(std::string name, Status status, std::string reason, std::string device) {
  Measurement measurement;
  measurement.name = std::move(name);
  measurement.status = status;
  measurement.reason = std::move(reason);
  measurement.device.name = std::move(device);
  return measurement;
}

Processes all_of(const std::vector<Measurement>& processes) {
  Processes all;
  all.reserve(processes.size());
  for (const Measurement& process : processes) all.push_back(&process);
  return all;
}

Setup setup_of(const Processes& processes) {
  Setup setup = processes.front()->setup;
  for (const Measurement* process : processes) {
    for (const auto part : {&Sweep::parameter, &Sweep::type}) {
      if (process->setup.sweep.*part != setup.sweep.*part) (setup.sweep.*part).clear();
    }
    setup.sweep.state = agreed_state(setup.sweep.state, process->setup.sweep.state);
  }
  return setup;
}

Sweep sweep_of(const Evidence& evidence) {
  if (!evidence.processes.empty()) return setup_of(all_of(evidence.processes)).sweep;
  return evidence.absence ? evidence.absence->sweep : Sweep();
}

Metric main_metric(const Times& times) {
  if (!times[Metric::gpu].empty()) return Metric::gpu;
  return times[Metric::transfer].empty() ? Metric::wall : Metric::transfer;
}

double main_time_us(const Measurement& measurement) {
  return median(measurement.samples_us[main_metric(measurement.samples_us)]);
}

double busy_us(const Measurement& measurement) {
  return median(measurement.samples_us[Metric::gpu]) +
         median(measurement.samples_us[Metric::transfer]);
}

double median_us(const Processes& processes, Metric metric) {
  return median_of(processes, [&](auto* process) { return median(process->samples_us[metric]); });
}

Number mean_us(const Measurement& process, Metric metric) {
  const std::vector<double>& samples = process.samples_us[metric];
  if (samples.size() < kFewestForMean) return std::nullopt;
  return trimmed_mean(samples, 1 + (samples.size() - 1) / kSamplesPerStray);
}

double least_slow_call_us(double usual_us) {
  // Less would hardly lift the mean by a quarter, even in one call of 15.
  return usual_us + std::max(3 * usual_us, 100.0);
}

double calls_watched(double usual_us) {
  // Enough for one in 50 where that is cheap, and else for one in 20.
  return std::floor(std::max(std::min(100.0, 8e4 / usual_us), std::min(26.0, 4e5 / usual_us)));
}

double added_by_slow_calls_us(const std::vector<double>& times_us) {
  constexpr std::size_t kFewest = 3;
  constexpr std::size_t kRarest = 100;
  const double usual_us = median(times_us);
  std::vector<double> slow_us;
  std::copy_if(times_us.begin(), times_us.end(), std::back_inserter(slow_us),
               [&](double time_us) { return time_us > least_slow_call_us(usual_us); });
  if (slow_us.size() < kFewest || slow_us.size() * kRarest < times_us.size()) return 0;
  return (median(slow_us) - usual_us) * static_cast<double>(slow_us.size()) /
         static_cast<double>(times_us.size());
}

bool is_mean_quiet(const Measurement& process, Metric metric) {
  const bool is_traced = metric == Metric::gpu && process.setup.timer == "cupti";
  return is_traced || process.cpu_wait_percent.value_or(100) <= kMostTailWaitPercent;
}

Canaries medians_of(const CanaryTimes& times) {
  Canaries medians;
  for (const Canary canary : every<Canary>()) {
    if (!times[canary].empty()) medians[canary] = median(times[canary]);
  }
  return medians;
}

CanaryTimes canaries_of_moments(const Processes& processes) {
  CanaryTimes times_us;
  for (const Canary canary : every<Canary>()) {
    for (const Measurement* process : processes) {
      const Number& time_us = process->canaries_us[canary];
      if (time_us && is_of_moment(canary)) times_us[canary].push_back(*time_us);
    }
  }
  return times_us;
}

Fingerprint fingerprint_of(const Processes& processes) {
  Fingerprint agreed = processes.front()->fingerprint;
  for (const Measurement* process : processes) keep_agreed(agreed, process->fingerprint);
  return agreed;
}

WorkCounts work_of(const Processes& processes) {
  WorkCounts work;
  for (const Measurement* process : processes) {
    for (const WorkCounter counter : every<WorkCounter>()) {
      const std::vector<double>& more = process->work[counter];
      work[counter].insert(work[counter].end(), more.begin(), more.end());
    }
  }
  return work;
}

std::vector<Kernel> kernels_of(const Processes& processes) {
  std::vector<Kernel> kernels;
  std::vector<std::vector<double>> times;
  std::map<std::string, std::size_t> places;
  for (const Measurement* process : processes) {
    std::vector<Kernel> named = process->kernels;
    name_kernels(named);  // A command of the user's may give symbols.
    for (const Kernel& kernel : named) {
      const auto [place, is_new] = places.try_emplace(kernel.name, kernels.size());
      if (is_new) kernels.push_back(kernel);
      times.resize(kernels.size());
      times[place->second].push_back(kernel.time_us);
      keep_agreed(kernels[place->second].fingerprint, kernel.fingerprint);
    }
  }
  for (std::size_t i = 0; i < kernels.size(); ++i) kernels[i].time_us = median(times[i]);
  std::stable_sort(kernels.begin(), kernels.end(),
                   [](const Kernel& a, const Kernel& b) { return a.time_us > b.time_us; });
  return kernels;
}

std::vector<Site> sites_of(const Processes& processes) {
  for (const Measurement* process : processes) {
    if (!process->sites.empty()) return process->sites;
  }
  return {};
}

Traits traits_of(const Processes& processes) {
  Traits traits;
  for (const Trait trait : every<Trait>()) {
    std::vector<double> values;
    for (const Measurement* process : processes) {
      if (const Number& value = process->traits[trait]) values.push_back(*value);
    }
    if (!values.empty()) traits[trait] = median(std::move(values));
  }
  return traits;
}

std::string to_line(const Measurement& measurement) {
  std::string line;
  json::Writer writer(line);
  writer.required("format", kFormat);
  writer.members_of(measurement);
  writer.close();
  return line + '\n';
}

Measurement read_measurement(const json::Node& object) {
  Measurement measurement;
  read_into(measurement, object);
  return measurement;
}

Output parse_lines(std::string_view text, const std::string& file) {
  // A file of another kind would give a fault for each of its lines.
  constexpr std::size_t kMostFaults = 10;
  const std::vector<std::string_view> lines = split_lines(text);
  Output output;
  for (std::size_t i = 0; i < lines.size() && output.faults.size() < kMostFaults; ++i) {
    if (!trim(lines[i]).empty()) output.add(parse_line(lines[i], file, i + 1));
  }
  return output;
}

}  // namespace paceline
