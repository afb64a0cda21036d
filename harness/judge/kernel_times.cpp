#include "judge/kernel_times.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "judge/kernel_shares.hpp"

namespace paceline {

std::map<std::string, Reading> read_kernel_times(const Measurement& process, const Machine& machine,
                                                 const Reference& reference, const Limits& limits,
                                                 const Policy& policy) {
  const double own_share =
      tolerance_percent_of(process, policy.tolerance_percent).value_or(0) / 100;
  const double launch_floor_us =
      std::max(kKernelLaunchFloorUs, kFloorTicks * process.tick_us.value_or(0));
  std::map<std::string, Reading> readings;
  double lost_us = 0;
  double won_us = 0;
  // What memsets and copies on the device have won.
  double rest_us = limits.typical(kGpu) - median(process.samples_us[Metric::gpu]);
  for (const Share& each : shares_of(process, reference, limits)) {
    Tolerance tolerance = gauge_of(kKernelTime).tolerance;
    tolerance.floor = std::max(tolerance.floor, each.launches * launch_floor_us);
    const double fall_us = each.usual_us - each.now_us;
    rest_us -= fall_us;
    // The same code gives no work away. It is a little faster on another card.
    if (!each.is_same_code || each.usual_us > upper_limit(each.now_us, tolerance))
      won_us += std::max(0.0, fall_us);
    if (each.known_us == 0 || each.now_us == 0 || is_ignored(process, each.key)) continue;
    if (!each.is_alone) {
      readings[each.key] = {each.usual_us, each.usual_us, each.usual_us, each.usual_us, {},
                            Proof::overlap};
      continue;
    }
    tolerance.share =
        std::max({tolerance.share, own_share, each.is_same_code ? kSameKernelShare : 0});
    const double limit_us = upper_limit(std::max(each.known_us, each.usual_us), tolerance);
    readings[each.key] = {each.now_us, each.usual_us, limit_us, limit_us * machine.slowdown.gpu,
                          machine.effects};
    if (each.now_us > limit_us) lost_us -= fall_us;
  }
  const bool has_fewer_others =
      process.gauges.of(kOperations).value_or(0) - process.gauges.of(kLaunches).value_or(0) <
      limits.typical(kOperations) - limits.typical(kLaunches);
  if (has_fewer_others) won_us += std::max(0.0, rest_us);
  for (auto& each : readings) {
    Reading& reading = each.second;
    if (reading.now > reading.limit && won_us >= kLeastMoved * lost_us)
      reading = {reading.now, reading.baseline, reading.now, reading.now, {}, Proof::moved};
  }
  return readings;
}

std::vector<std::string> replaced_by_ignored(const Measurement& process,
                                             const Reference& reference) {
  std::vector<std::string> keys;
  if (process.limits.ignore.empty()) return keys;
  for (const Share& each : shares_of(process, reference, limits(reference))) {
    if (!each.gone.empty() && is_ignored(process, each.key))
      keys.insert(keys.end(), each.gone.begin(), each.gone.end());
  }
  return keys;
}

}  // namespace paceline
