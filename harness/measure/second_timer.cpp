#include "measure/second_timer.hpp"

#include <algorithm>

#include "measure/range.hpp"

namespace paceline {
namespace {

/// It takes a glance, and looks closer only if that shows a cost.
constexpr std::size_t kGlanceSamples = 7;
constexpr double kResolutionUs = 0.2;
/// A gate holds the GPU for as long as a call takes, within these bounds.
constexpr double kShortestGateUs = 100;
constexpr double kLongestGateUs = 2e3;

}  // namespace

TracingCost find_tracing_cost(Bursts& bursts, const std::vector<TracedSample>& samples,
                              SamplingGoal goal, const Measurement& measurement) {
  const SecondTimer timer =
      second_timer_for(samples, measurement.setup.sm_count.value_or(1),
                       measurement.traits[Trait::graph_launches] > 0, bursts.is_sustained());
  if (timer == SecondTimer::none) return {};
  const Range range("second timer");
  Caller& caller = bursts.caller();
  Device& device = caller.device();
  const double tick_us = measurement.tick_us.value_or(0);
  // A long gate would rest a card that is meant to stay hot.
  const double gate_us =
      kShortestGateUs + (bursts.is_sustained() ? 0 : std::min(bursts.sample_us(), kLongestGateUs));
  const double marker_us = timer == SecondTimer::gated_events ? device.time_gated_marker_us() : 0;

  std::vector<TracedSample> serial;
  std::vector<double> gated_us;
  const auto find = [&] {
    if (timer == SecondTimer::serial_records) {
      bursts.trace(goal, Records::serial, serial);
      return cost_by_serial_records(samples, serial, tick_us);
    }
    bursts.time(goal, gated_us, [&] {
      caller.prepare();
      return device.time_behind_gate_us([&] { caller.call(); }, gate_us);
    });
    return cost_by_events(samples, gated_us, marker_us, tick_us);
  };
  goal.exact_count = std::clamp<std::size_t>(samples.size(), 3, kGlanceSamples);
  goal.resolution_us = std::max(goal.resolution_us, kResolutionUs);
  if (TracingCost cost = find(); cost.likely_us <= goal.resolution_us) return cost;
  goal.exact_count = 0;
  goal.least_time_us = 0;
  goal.time_budget_us /= 4;
  goal.most_in_burst = 2 * kGlanceSamples;
  return find();
}

}  // namespace paceline
