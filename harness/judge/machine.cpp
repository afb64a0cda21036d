#include "judge/machine.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "base/text.hpp"

namespace paceline {
namespace {

constexpr double kLowestClock = 0.90;
constexpr double kMostCpuWaitPercent = 20;
/// Kinds of card differ by up to this in ways that no canary shows.
constexpr double kUnseenKindDifference = 0.03;
constexpr double kClockNoise = 0.015;
constexpr double kLaunchNoise = 1.10;
constexpr double kSlowHost = 1.25;

/// How many times slower than in the reference a canary is; 1 if either lacks it.
double canary_ratio(const Measurement& process, const Reference& reference, Canary canary) {
  const std::vector<double>& known = reference.canaries_us[canary];
  const Number& now = process.canaries_us[canary];
  return now && !known.empty() ? *now / median(known) : 1;
}

std::string slow_host(Canary canary, double ratio) {
  return "the host is slower than the baseline's (" + std::string(name_of(canary)) + " canary " +
         format_change(1, ratio) + ")";
}

void raise_limit(Leeway& leeway, double limit_us, std::string cause) {
  if (limit_us <= leeway.limit_us) return;
  leeway.limit_us = limit_us;
  leeway.cause = std::move(cause);
  leeway.card_only = false;
}

/// How far a case can move on a card whose canary moved by `share`. Between two kinds of H100 the
/// read canary differs by 1.2%, and CUB's reduction by 6%.
double reach_of(double share) { return std::max(share, std::min(4 * share, kUsualKindReach)); }

void allow_for_card(Leeway& leeway, const Band& band, const Kinship& kinship) {
  if (kinship.familiar) return;
  const double unseen = 1 + kUnseenKindDifference;
  leeway.limit_us = std::max(band.limit_us, band.modes.back().median_us * unseen) *
                    (1 + reach_of(kinship.slower_by));
  leeway.lower_us = std::min(band.lower_us, band.modes.front().median_us / unseen) /
                    (unseen + reach_of(kinship.faster_by));
  leeway.cause =
      "this machine is of a kind that the baseline has not met (canaries: " + kinship.difference +
      ")";
}

void allow_for_clock(Leeway& leeway, const Band& band, const Measurement& process,
                     const Reference& reference) {
  if (!process.sm_mhz || !reference.sm_mhz) return;
  const double ratio = *reference.sm_mhz / *process.sm_mhz;
  if (ratio < 1) {
    leeway.lower_us = std::min(leeway.lower_us, band.lower_us * ratio);
    leeway.flattery = 1 / ratio;
  }
  if (ratio > 1 + kClockNoise) {
    raise_limit(leeway, band.limit_us * ratio,
                "the SM clock was " + format_number(*process.sm_mhz) + " MHz, and " +
                    format_number(*reference.sm_mhz) + " MHz for the baseline");
  }
}

/// The GPU's time holds some of the host's: events count the gaps between launches, and a late
/// launch shortens the overlap of two streams.
void allow_for_late_launches(Leeway& leeway, const Band& band, const Measurement& process,
                             const Reference& reference) {
  const double ratio = canary_ratio(process, reference, Canary::launch);
  if (ratio <= (process.setup.timer == "cupti" ? kLaunchNoise : 1)) return;
  const double delay_us = process.canaries_us[Canary::launch].value_or(0) * (1 - 1 / ratio);
  const Number& operations = process.counts[Count::operations];
  double extra_us = 0;
  if (process.setup.timer != "cupti") {
    extra_us = operations || ratio < kSlowHost ? 2 * delay_us * operations.value_or(1)
                                               : band.limit_us * (ratio - 1);
  } else if (!reference.kernels.empty()) {
    double overlap_us = -band.modes.back().median_us;
    for (const Kernel& kernel : reference.kernels) overlap_us += kernel.time_us;
    extra_us = std::min(overlap_us, 2 * delay_us * operations.value_or(1));
  } else if (ratio > kSlowHost && operations.value_or(1) > 1) {
    extra_us = 2 * delay_us;
  }
  raise_limit(leeway, leeway.limit_us + extra_us, slow_host(Canary::launch, ratio));
}

void allow_for_host(Leeway& leeway, double host_part_us, Canary canary, double ratio,
                    double noise) {
  // A canary is short, and feels less of a busy host than most bodies do.
  constexpr double kAmplification = 2;
  if (ratio > noise) {
    raise_limit(leeway, leeway.limit_us + host_part_us * kAmplification * (ratio - 1),
                slow_host(canary, ratio));
  } else if (ratio < 1 / noise) {
    leeway.lower_us -= host_part_us * (1 - ratio);
  }
}

}  // namespace

std::string gpu_sharing(const Measurement& process) {
  if (process.longest_pause_us.value_or(0) <= kLongestFreePauseUs) return {};
  return "the GPU is shared: another process held it for " + format_time(*process.longest_pause_us);
}

std::string clock_drop(const Measurement& process, const Number& usual_mhz) {
  const double expected_mhz = std::max(usual_mhz.value_or(0), process.best_sm_mhz.value_or(0));
  if (!process.setup.sustained && process.sm_mhz && *process.sm_mhz < kLowestClock * expected_mhz) {
    return "the SM clock was down to " + format_number(*process.sm_mhz) + " MHz from " +
           format_number(expected_mhz) +
           (process.throttle.empty() ? "" : " (" + process.throttle + ")");
  }
  return {};
}

std::string disturbance(const Measurement& process, const Number& usual_mhz) {
  std::string obstacle = gpu_sharing(process);
  if (obstacle.empty()) obstacle = clock_drop(process, usual_mhz);
  if (obstacle.empty() && is_host_time(process.samples_us, Metric::wall))
    obstacle = host_disturbance(process);
  return obstacle;
}

std::string host_disturbance(const Measurement& process) {
  if (process.cpu_wait_percent.value_or(0) <= kMostCpuWaitPercent) return {};
  return "the CPU is shared: the test waited for a core " +
         format_number(*process.cpu_wait_percent, 2) + "% of the time";
}

bool is_host_time(const Times& times, Metric metric) {
  return metric == Metric::wall && main_metric(times) == Metric::wall;
}

Leeway leeway_for(const Measurement& process, Metric metric, const Band& band, double host_part_us,
                  const Reference& reference, const Kinship& kinship) {
  Leeway leeway{band.lower_us, band.limit_us, 1, {}, true};
  const auto allow_for = [&](Canary canary, double noise) {
    allow_for_host(leeway, host_part_us, canary, canary_ratio(process, reference, canary), noise);
  };
  if (metric == Metric::gpu) {
    allow_for_card(leeway, band, kinship);
    allow_for_clock(leeway, band, process, reference);
    allow_for_late_launches(leeway, band, process, reference);
  } else if (is_host_time(process.samples_us, metric)) {
    allow_for(Canary::cpu, 1.03);
    allow_for(Canary::memory, 1.15);
    allow_for(Canary::launch, kSlowHost);

  } else {
    allow_for(Canary::launch, kLaunchNoise);
  }
  return leeway;
}

}  // namespace paceline
