#include "judge/limits.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "model/measurement.hpp"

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
Mode mode_of_call(const Reference& reference, Figure figure) {
  std::vector<double> overheads_us = reference.medians_us[Metric::wall];
  double busy_us = 0;
  for (const Metric metric : {Metric::gpu, Metric::transfer}) {
    const std::vector<double>& own_us = reference.medians_us[metric];
    const double typical_us = modes_of(reference, figure_of(metric)).back().median_us;
    for (std::size_t i = 0; i < overheads_us.size(); ++i)
      overheads_us[i] -= own_us.size() == overheads_us.size() ? own_us[i] : typical_us;
    busy_us += typical_us;
  }
  overheads_us = without_outlier(std::move(overheads_us), kOverheadTolerance);
  const auto [fastest, slowest] = std::minmax_element(overheads_us.begin(), overheads_us.end());
  const double base_us = figure == Figure::wall ? busy_us : 0;
  return {base_us + median(overheads_us), base_us + *fastest, base_us + *slowest,
          overheads_us.size()};
}

/// Calls `visit` with each number of `a`, and the same number of `b`.
template <class Visit>
void zip(Limits& a, const Limits& b, Visit visit) {
  for (const Figure figure : every<Figure>()) {
    for (const Statistic each : every<Statistic>())
      visit(a.levels[figure][each], b.levels[figure][each]);
  }
  for (const Count count : every<Count>()) visit(a.counts[count], b.counts[count]);
  for (const Gauge gauge : every<Gauge>()) visit(a.gauges[gauge], b.gauges[gauge]);
  std::map<std::string, std::pair<Number, Number>> counters;
  for (const auto& [name, value] : std::exchange(a.gauges.counters, {}))
    counters[name].first = value;
  for (const auto& [name, value] : b.gauges.counters) counters[name].second = value;
  for (auto& [name, values] : counters) {
    visit(values.first, values.second);
    if (values.first) a.gauges.counters[name] = *values.first;
  }
}

}  // namespace

double upper_limit(double time_us, const Tolerance& tolerance) {
  return std::max(time_us * (1 + tolerance.share), time_us + tolerance.floor_us);
}

Tolerance default_tolerance(Figure figure) {
  constexpr Per<Figure, Tolerance> kDefaults{
      {{kGpuTolerance, kTransferTolerance, kHostTolerance, kOverheadTolerance}}};
  return kDefaults[figure];
}

Number slowest_but_outlier(std::vector<double> medians_us, const Tolerance& tolerance) {
  if (medians_us.size() < kConfirmations) return std::nullopt;
  const double margin = medians_us.size() < kQuorum ? kGrossExcess : 1;
  const auto slowest = std::max_element(medians_us.begin(), medians_us.end());
  const double lone_us = *slowest;
  medians_us.erase(slowest);
  const Mode rest = split_into_modes(std::move(medians_us), {kModeGap, tolerance.floor_us}).back();
  const double reach_us = kOutlierSpreads * (rest.slowest_us - rest.fastest_us);
  if (lone_us <=
      margin * std::max(upper_limit(rest.median_us, tolerance), rest.slowest_us + reach_us))
    return std::nullopt;
  return rest.slowest_us;
}

std::vector<Mode> modes_of(const Reference& reference, Figure figure) {
  const Times& times = reference.medians_us;
  if (figure >= Figure::wall && times[Metric::wall].empty()) return {};
  if (figure >= Figure::wall && !is_host_case(times)) return {mode_of_call(reference, figure)};
  if (figure == Figure::overhead) return {};
  const std::vector<double>& medians_us = times[static_cast<Metric>(figure)];
  if (medians_us.empty()) return {Mode()};
  const Tolerance tolerance = default_tolerance(figure);
  return split_into_modes(without_outlier(medians_us, tolerance), {kModeGap, tolerance.floor_us});
}

Limits limits(const Reference& reference) {
  constexpr int kDigits = 5;  // The median of two stored times has one more than they do.
  Limits own{{}, reference.counts, reference.gauges};
  for (const Figure figure : every<Figure>()) {
    const std::vector<Mode> modes = modes_of(reference, figure);
    if (modes.empty()) continue;
    const Mode& slow = modes.back();
    const Mode& fast = modes.front().processes >= kConfirmations ? modes.front() : slow;
    own.levels[figure] = {
        {fast.median_us, slow.median_us, slow.slowest_us, 2 * slow.slowest_us - slow.fastest_us}};
    for (Number& time_us : own.levels[figure].values) time_us = round_to_digits(*time_us, kDigits);
  }
  return lowest(own, reference.ceiling);
}

Limits lowest(Limits a, const Limits& b) {
  zip(a, b, [](Number& kept, const Number& other) {
    if (other && (!kept || *other < *kept)) kept = other;
  });
  return a;
}

Limits exceeded(const Limits& limits, Limits bound) {
  zip(bound, limits, [](Number& most, const Number& value) {
    if (value && value <= most) most.reset();
  });
  return bound;
}

bool empty(const Limits& limits) {
  bool any = false;
  Limits none;
  zip(none, limits, [&](Number& /*none*/, const Number& value) { any = any || value; });
  return !any;
}

}  // namespace paceline
