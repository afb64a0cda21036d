#include "judge/limits.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "judge/occupancy.hpp"

namespace paceline {
namespace {

std::vector<Mode> split_into_modes(std::vector<double> medians_us, const Tolerance& gap) {
  std::sort(medians_us.begin(), medians_us.end());
  std::vector<Mode> modes;
  for (auto first = medians_us.begin(); first != medians_us.end();) {
    auto last = std::adjacent_find(first, medians_us.end(),
                                   [&](double a, double b) { return b > upper_limit(a, gap); });
    if (last != medians_us.end()) ++last;
    modes.push_back(
        {median({first, last}), *first, *(last - 1), static_cast<std::size_t>(last - first)});
    first = last;
  }
  return modes;
}

std::vector<double> without_outlier(std::vector<double> medians_us, const Tolerance& tolerance) {
  if (slowest_but_outlier(medians_us, tolerance))
    medians_us.erase(std::max_element(medians_us.begin(), medians_us.end()));
  return medians_us;
}

/// The overhead has one mode. `wall` is that on top of the GPU's typical time, so that it takes
/// over none of the GPU's modes.
Mode mode_of_call(const Values& values, std::string_view key) {
  const std::vector<double> overheads_us =
      without_outlier(values.of(kOverhead), gauge_of(kOverhead).tolerance);
  const auto [fastest, slowest] = std::minmax_element(overheads_us.begin(), overheads_us.end());
  const double base_us = key == kWall ? modes_of(values, kGpu).back().median_us +
                                            modes_of(values, kTransfer).back().median_us
                                      : 0;
  return {base_us + median(overheads_us), base_us + *fastest, base_us + *slowest,
          overheads_us.size()};
}

Level level_of(const std::vector<Mode>& modes) {
  constexpr int kDigits = 5;  // The median of two stored times has one more than they do.
  const Mode& slow = modes.back();
  const Mode& fast = modes.front().processes >= kConfirmations ? modes.front() : slow;
  Level level{slow.median_us, slow.slowest_us, fast.median_us,
              2 * slow.slowest_us - slow.fastest_us};
  for (double& time_us : level) time_us = round_to_digits(time_us, kDigits);
  return level;
}

/// Replaces each number of `level` by what `pick` makes of it and the other's.
template <class Pick>
void combine(Level& level, const Level& other, Pick pick) {
  for (std::size_t i = 0; i < std::min(level.size(), other.size()); ++i)
    level[i] = pick(level[i], other[i]);
}

}  // namespace

Number slowest_but_outlier(std::vector<double> medians_us, const Tolerance& tolerance) {
  if (medians_us.size() < kConfirmations) return std::nullopt;
  const double margin = medians_us.size() < kQuorum ? kGrossExcess : 1;
  const auto slowest = std::max_element(medians_us.begin(), medians_us.end());
  const double lone_us = *slowest;
  medians_us.erase(slowest);
  const Mode rest = split_into_modes(std::move(medians_us), {kModeGap, tolerance.floor}).back();
  const double reach_us = kOutlierSpreads * (rest.slowest_us - rest.fastest_us);
  if (lone_us <=
      margin * std::max(upper_limit(rest.median_us, tolerance), rest.slowest_us + reach_us))
    return std::nullopt;
  return rest.slowest_us;
}

std::vector<Mode> modes_of(const Values& values, std::string_view key) {
  const bool is_of_call = key == kWall || key == kOverhead;
  if (is_of_call && values.has(kOverhead)) return {mode_of_call(values, key)};
  if (!values.has(key)) return std::vector<Mode>(is_of_call ? 0 : 1);
  const Tolerance& tolerance = gauge_of(key).tolerance;
  return split_into_modes(without_outlier(values.of(key), tolerance), {kModeGap, tolerance.floor});
}

Limits levels_of(const Values& values, const Kind& kind, const std::vector<Usage>& earlier) {
  Limits levels;
  for (const auto& [key, numbers] : values) {
    if (numbers.empty()) continue;
    switch (gauge_of(key).rule) {
      case Rule::band:
        levels[key] = level_of(modes_of(values, key));
        break;
      case Rule::spill:
        levels[kStackBytes] = {usage_of(values).local_memory_bytes()};
        break;
      case Rule::occupancy:
        if (key == kRegisters) levels[key] = idle_warps(kind.name, usage_of(values), earlier);
        break;
      default:
        levels[key] = numbers;
    }
  }
  return levels;
}

Limits limits(const Reference& reference) {
  const Values& values = reference.values;
  Limits own = levels_of(values, reference.kind, reference.earlier);
  if (values.has(kOverhead)) own[kWall] = level_of(modes_of(values, kWall));
  for (const char* key : {kGpu, kTransfer}) {
    if (has_times(values) && !values.has(key)) own[key] = level_of({Mode()});
  }
  if (has_times(values)) own.try_emplace(kKindFactor, Level{1});
  if (!reference.throttle.empty()) own.erase(kClock);  // It is whatever the driver allows.
  return lowest(std::move(own), reference.ceiling);
}

Limits lowest(Limits a, const Limits& b) {
  for (const auto& [key, level] : b)
    combine(a.try_emplace(key, level).first->second, level,
            [](double x, double y) { return std::min(x, y); });
  return a;
}

Limits highest(const Limits& a, const Limits& b) {
  Limits both;
  for (const auto& [key, level] : a) {
    if (b.has(key))
      combine(both[key] = level, b.of(key), [](double x, double y) { return std::max(x, y); });
  }
  return both;
}

std::vector<Finding> rises(const Limits& bound, const Limits& now, double ignored_share) {
  std::vector<Finding> found;
  for (const std::string& key : bound.keys()) {
    if (key == kWall && bound.has(kOverhead)) continue;  // It rises only with its parts.
    const Gauge& gauge = gauge_of(key);
    const Level& was = bound.of(key);
    const Level& is = now.of(key);
    // An overhead is small, so it is measured against the whole call.
    double slack =
        gauge.rule == Rule::band ? ignored_share * bound.typical(key_of(metric_of(key))) : 0;
    if (gauge.rule == Rule::condition) slack = gauge.tolerance.share * was.front();
    const auto [from, to] = std::mismatch(was.begin(), was.end(), is.begin(), is.end(),
                                          [&](double a, double b) { return b <= a + slack; });
    if (from != was.end())
      found.push_back({key, Verdict::regressed, to == is.end() ? Number() : *to, *from, *from});
  }
  return found;
}

double allowance(std::string_view key, double number, const Limits& limits) {
  Tolerance tolerance = gauge_of(key).tolerance;
  if (gauge_of(key).rule == Rule::tail || gauge_of(key).rule == Rule::rare) {
    tolerance.floor = std::max(tolerance.floor, number);
    number += limits.typical(key_of(metric_of(key)));
  }
  return upper_limit(number, tolerance) - number;
}

}  // namespace paceline
