#include "judge/kernel_times.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "model/kernel_name.hpp"
#include "model/kernel_times.hpp"

namespace paceline {
namespace {

/// One kernel, or some that took the place of others.
struct Share {
  std::string key;      ///< Of the longest that there is now.
  double known_us = 0;  ///< As stored, with its spread. Zero if the baseline gates none of them.
  double usual_us = 0;  ///< The baseline's median.
  double now_us = 0;
  double launches = 0;
  bool is_alone = true;
  bool is_same_code = false;
};

bool has_same_code(const Kernel& a, const Kernel& b) {
  const Fingerprint& x = a.fingerprint;
  const Fingerprint& y = b.fingerprint;
  const auto may_be_same = [&](Part part) {
    return x[part] == y[part] || x[part] == 0 || y[part] == 0;
  };
  return x[Part::code] != 0 && x[Part::code] == y[Part::code] && may_be_same(Part::shape) &&
         may_be_same(Part::arguments);
}

void add_to(Share& sum, const Share& more) {
  if (sum.key.empty() && more.now_us > 0) sum.key = more.key;
  sum.known_us += more.known_us;
  sum.usual_us += more.usual_us;
  sum.now_us += more.now_us;
  sum.launches += more.launches;
  sum.is_alone = sum.is_alone && more.is_alone;
}

/// Joins kernels by name, then by template, and then all that are left.
std::vector<Share> shares_of(const Measurement& process, const Reference& reference,
                             const Limits& limits) {
  std::map<std::string, Share> by_key;
  std::map<std::string, const Kernel*> before;
  for (const auto& [key, level] : limits) {
    if (kernel_of(key)) by_key[key] = {key, level.front(), level.front()};
  }
  for (const Kernel& kernel : reference.kernels) {
    const std::string key = kernel_key(kernel.name);
    Share& share = by_key.try_emplace(key, Share{key, 0, kernel.time_us}).first->second;
    share.usual_us = std::min(share.usual_us, kernel.time_us);
    before[key] = &kernel;
  }
  for (const KernelTime& each : kernel_times(process)) {
    Share& share = by_key.try_emplace(each.key, Share{each.key}).first->second;
    share.now_us = each.kernel.time_us;
    share.launches = each.kernel.launches;
    share.is_alone = each.is_alone;
    share.is_same_code =
        before.count(each.key) > 0 && has_same_code(*before[each.key], each.kernel);
  }
  std::vector<Share> shares;
  std::map<std::string, Share> by_template;
  const auto is_whole = [](const Share& each) { return each.usual_us > 0 && each.now_us > 0; };
  for (const auto& [key, share] : by_key) {
    if (is_whole(share)) {
      shares.push_back(share);
    } else {
      add_to(by_template[kernel_template(*kernel_of(key))], share);
    }
  }
  Share rest;
  for (const auto& each : by_template)
    is_whole(each.second) ? shares.push_back(each.second) : add_to(rest, each.second);
  shares.push_back(rest);
  return shares;
}

}  // namespace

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
    if (each.known_us == 0 || each.now_us == 0 || !each.is_alone || is_ignored(process, each.key))
      continue;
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

}  // namespace paceline
