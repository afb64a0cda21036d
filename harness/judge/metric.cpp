#include "judge/metric.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "judge/machine.hpp"

namespace paceline {
namespace {

constexpr double kGpuPercent = 3;
constexpr double kTransferPercent = 50;
constexpr double kHostPercent = 10;
constexpr double kTransferFloorUs = 5;

/// A band, and what else it takes to place a process in it.
struct Scale {
  Band band;
  Tolerance tolerance;
  double host_part_us = 0;
  double drift_share = 0;
  Number busy_us;  ///< For the wall time of a GPU case: the part that the reference's GPU explains.
};

double busy_us(const Measurement& process) {
  return median(process.samples_us[Metric::gpu]) + median(process.samples_us[Metric::transfer]);
}

bool counts_rose(const std::vector<Measurement>& processes, const Reference& reference) {
  const auto counts = every<Count>();
  return std::any_of(counts.begin(), counts.end(), [&](Count count) {
    return reference.counts[count] &&
           std::all_of(processes.begin(), processes.end(), [&](const Measurement& process) {
             return process.counts[count] > reference.counts[count];
           });
  });
}

Tolerance tolerance_for(Metric metric, const Measurement& process, const Policy& policy) {
  const Limits& own = process.limits;
  const Number chosen = own.tolerance_percent ? own.tolerance_percent : policy.tolerance_percent;
  if (metric == Metric::gpu) return {chosen.value_or(kGpuPercent) / 100, gpu_floor_us(process)};
  if (metric == Metric::wall) {
    return {own.wall_tolerance_percent.value_or(chosen.value_or(kHostPercent)) / 100, 0};
  }
  // A suite's tolerance is meant for kernels. Only the test itself can narrow a transfer's band.
  const bool is_main = main_metric(process.samples_us) == Metric::transfer;
  return {(is_main ? own.tolerance_percent : Number())
                  .value_or(std::max(kTransferPercent, chosen.value_or(0))) /
              100,
          kTransferFloorUs};
}

Scale plain_scale(std::vector<double> medians, const Tolerance& tolerance) {
  if (medians.empty()) medians.push_back(0);  // Work that the baseline did not have.
  Scale scale{band_of(split_into_modes(std::move(medians), tolerance.floor_us), tolerance),
              tolerance,
              0,
              0,
              {}};
  scale.host_part_us = scale.band.limit_us;
  return scale;
}

/// The wall time of a GPU case is judged by its overhead: the part that the GPU does not explain.
Scale overhead_scale(const std::vector<Measurement>& processes, const Reference& reference,
                     const Policy& policy) {
  const Times& known = reference.medians_us;
  const auto typical = [&](Metric metric) {
    return known[metric].empty() ? 0 : split_into_modes(known[metric], 0).back().median_us;
  };
  const double busy = typical(Metric::gpu) + typical(Metric::transfer);
  const std::vector<double>& walls = known[Metric::wall];
  std::vector<double> levelled;
  for (std::size_t i = 0; i < walls.size(); ++i) {
    const auto own = [&](Metric metric) {
      return known[metric].size() == walls.size() ? known[metric][i] : typical(metric);
    };
    levelled.push_back(walls[i] - own(Metric::gpu) - own(Metric::transfer) + busy);
  }
  const auto [fastest, slowest] = std::minmax_element(levelled.begin(), levelled.end());
  const Mode mode{median(levelled), *fastest, *slowest, walls.size()};
  const double overhead = std::max(0.0, mode.median_us - busy);

  // Wall time comes from other samples than GPU time, and the two drift apart as those do.
  const Measurement& first = processes.front();
  const double gpu_drift = first.setup.sustained
                               ? 0.10
                               : std::max(0.03, tolerance_for(Metric::gpu, first, policy).share);
  const double drift = gpu_drift * typical(Metric::gpu) + 0.25 * typical(Metric::transfer);
  const double usual_rise = std::max({overhead, 10.0, drift});
  Tolerance tolerance{
      0, counts_rose(processes, reference) ? std::max({overhead / 4, 2.0, drift}) : usual_rise};
  if (const Number& own = first.limits.wall_tolerance_percent) tolerance = {*own / 100, 0};

  Band band = band_of({mode}, tolerance);
  if (!first.limits.wall_tolerance_percent) {
    band.lower_us =
        std::min(mode.median_us - std::max({overhead / 2, 10.0, drift}), mode.fastest_us * 0.9995);
  }
  const double host_part = overhead + band.limit_us - mode.median_us;
  return {std::move(band), tolerance, host_part, gpu_drift, busy};
}

/// A process's time, for the upper and for the lower edge of the band.
std::pair<double, double> times_of(const Measurement& process, Metric metric, const Scale& scale) {
  const double time = median(process.samples_us[metric]);
  if (!scale.busy_us) return {time, time};
  // What the GPU lost is the `gpu` metric's to report. What it won may leave the host exposed,
  // which is no slowdown unless the whole call is slower.
  const double lost = busy_us(process) - *scale.busy_us;
  return {time - std::max(lost, 0.0) * (1 + scale.drift_share), time - std::min(lost, 0.0)};
}

/// Twice as slow, a case can land on its own slow mode. Then its fast mode has vanished.
bool fast_mode_vanished(const Scale& scale, const std::vector<double>& undisturbed_us) {
  const Mode& fast = scale.band.modes.front();
  return scale.band.modes.size() > 1 && fast.processes >= kConfirmations &&
         undisturbed_us.size() >= kProcesses &&
         *std::min_element(undisturbed_us.begin(), undisturbed_us.end()) >
             1.1 * upper_limit(fast, scale.tolerance);
}

/// The slowest mode that comes often enough to confirm a slowdown; else the most frequent.
const Mode& recurring_mode(const Band& band) {
  return *std::max_element(
      band.modes.rbegin(), band.modes.rend(), [](const Mode& a, const Mode& b) {
        return std::min(a.processes, kConfirmations) < std::min(b.processes, kConfirmations);
      });
}

std::string obstacle_to(Metric metric, const Measurement& process, const Reference& reference) {
  std::string obstacle = disturbance(process, reference.sm_mhz);
  const bool needs_host = metric != Metric::gpu || process.setup.timer != "cupti";
  return obstacle.empty() && needs_host ? host_disturbance(process) : obstacle;
}

Standing standing_within(const Band& band, const Leeway& leeway,
                         std::pair<double, double> time_us) {
  const Mode& slowest = band.modes.back();
  const double spread = slowest.slowest_us - slowest.fastest_us;
  if (time_us.first > leeway.limit_us) {
    return time_us.first > band.limit_us + spread ? Standing::far_beyond : Standing::beyond;
  }
  if (time_us.first > band.limit_us) return Standing::excused;
  if (time_us.second < leeway.lower_us) return Standing::under;
  const bool near = time_us.first > std::max(slowest.slowest_us * 1.0005, band.limit_us - spread);
  // A clock wanders up by 2% for a while, and can hide as much.
  return near || time_us.first * leeway.flattery > band.limit_us ? Standing::near_limit
                                                                 : Standing::inside;
}

Finding place(Metric metric, const Scale& scale, const std::vector<Measurement>& processes,
              const Reference& reference, const Kinship& kinship, const Policy& policy) {
  const Band& band = scale.band;
  Finding finding;
  std::vector<Standing> standings;
  std::vector<double> all_us;
  std::vector<double> undisturbed_us;
  std::vector<double> slow_us;
  std::vector<double> limits_us;
  for (const Measurement& process : processes) {
    const auto time = times_of(process, metric, scale);
    const std::string obstacle = obstacle_to(metric, process, reference);
    const Leeway leeway = leeway_for(process, metric, band, scale.host_part_us, reference, kinship);
    const double raw_us = median(process.samples_us[metric]);
    all_us.push_back(raw_us);
    if (obstacle.empty()) {
      standings.push_back(standing_within(band, leeway, time));
      undisturbed_us.push_back(raw_us);
      limits_us.push_back(leeway.limit_us);
    } else {
      standings.push_back(time.first > band.limit_us ? Standing::excused : Standing::inside);
      if (finding.excuse.empty()) finding.excuse = obstacle;
    }
    if (standings.back() == Standing::excused) {
      if (finding.excuse.empty()) finding.excuse = leeway.cause;
      finding.card_excuses_all = finding.card_excuses_all && obstacle.empty() && leeway.card_only;
    } else if (standings.back() > Standing::excused) {
      finding.slow_processes.push_back(&process);
      slow_us.push_back(raw_us);
    }
  }

  finding.modes = band.modes.size();
  finding.tolerance_share = scale.tolerance.share;
  // Gaps in the time of a few small copies are the host's noise, and no reason to run more.
  const bool several_modes = finding.modes > 1 && metric == main_metric(reference.medians_us);
  finding.decision = decide(standings, several_modes, policy.sequence);
  if (!slow_us.empty() && fast_mode_vanished(scale, undisturbed_us))
    finding.decision = {Verdict::regressed};

  const bool regressed = finding.decision.verdict == Verdict::regressed;
  const double now_us =
      median(regressed ? slow_us : (undisturbed_us.empty() ? all_us : undisturbed_us));
  finding.comparison = {metric,
                        finding.decision.verdict,
                        now_us,
                        nearest_mode_us(band, now_us),
                        band.lower_us,
                        band.limit_us,
                        static_cast<double>(slow_us.size())};
  const double usual_us = recurring_mode(band).median_us;
  if (!limits_us.empty() && usual_us > 0) {
    // On a faster kind of card than the baseline knows, a slowdown can hide in the difference.
    const double head_start = metric == Metric::gpu ? 1 + kinship.faster_by : 1;
    finding.smallest_slowdown = head_start * median(limits_us) / usual_us - 1;
  }
  return finding;
}

}  // namespace

double gpu_floor_us(const Measurement& process) {
  return std::max(process.setup.timer == "events" ? 2.0 : 0.2, 2 * process.tick_us.value_or(0));
}

std::optional<Finding> judge_metric(Metric metric, const std::vector<Measurement>& processes,
                                    const Reference& reference, const Kinship& kinship,
                                    const Policy& policy) {
  const Measurement& first = processes.front();
  const std::vector<double>& known = reference.medians_us[metric];
  if (known.empty() && (metric == Metric::wall || first.samples_us[metric].empty()))
    return std::nullopt;
  const Scale scale = metric == Metric::wall && !is_host_time(reference.medians_us, metric)
                          ? overhead_scale(processes, reference, policy)
                          : plain_scale(known, tolerance_for(metric, first, policy));
  return place(metric, scale, processes, reference, kinship, policy);
}

}  // namespace paceline
