#include "measure/tracing_cost.hpp"

#include <algorithm>
#include <set>

#include "base/statistics.hpp"

namespace paceline {
namespace {

/// The most that tracing costs for each thread that an SM runs: 0.55 ps a thread on 132 SMs.
constexpr double kThreadCostUs = 73e-6;
/// A card that was not measured may pay this many times as much.
constexpr double kOtherCards = 2;
/// Less is not worth a second timer.
constexpr double kNegligibleCostUs = 0.6;
constexpr double kNegligibleCost = 0.006;
constexpr double kNegligibleOverlap = 0.005;
/// A second timer's own overhead is known from the marker kernel, to within this or a tick.
constexpr double kOverheadErrorUs = 0.4;

std::vector<double> of_kernel(const std::vector<TracedSample>& samples, const std::string& symbol,
                              double Kernel::*member) {
  return values_of(samples, [&](const TracedSample& sample) {
    const auto kernel = sample.kernels.find(symbol);
    return kernel == sample.kernels.end() ? 0 : kernel->second.*member;
  });
}

std::set<std::string> symbols_of(const std::vector<TracedSample>& samples) {
  std::set<std::string> symbols;
  for (const TracedSample& sample : samples) {
    for (const auto& kernel : sample.kernels) symbols.insert(kernel.first);
  }
  return symbols;
}

/// What a second timer surely adds to a kernel, given what it reads for a marker.
double overhead_us(double marker_us, const std::vector<TracedSample>& concurrent, double tick_us) {
  return marker_us - median_of(concurrent, &TracedSample::marker_us) -
         std::max(kOverheadErrorUs, tick_us);
}

/// How far the first median lies above the second less `overhead_us`. It is added to what is
/// likely, and returned unless noise could explain it.
double sure_excess_us(const std::vector<double>& traced_us, const std::vector<double>& second_us,
                      double overhead_us, TracingCost& cost) {
  const double true_us = median(second_us) - overhead_us;
  const double excess_us = median(traced_us) - true_us;
  if (second_us.empty() || true_us <= 0 || excess_us <= 0) return 0;
  cost.likely_us += excess_us;
  return excess_us > median_uncertainty(traced_us) + median_uncertainty(second_us) ? excess_us : 0;
}

/// The most that tracing adds to a sample of so many threads.
double most_tracing_cost_us(const std::vector<TracedSample>& samples, double sm_count) {
  return kThreadCostUs * median_of(samples, &TracedSample::threads) / sm_count;
}

}  // namespace

SecondTimer second_timer_for(const std::vector<TracedSample>& samples, double sm_count,
                             bool launches_graphs, bool is_sustained) {
  const double gpu_us = median_of(samples, &TracedSample::gpu_us);
  if (most_tracing_cost_us(samples, sm_count) <=
      std::max(kNegligibleCostUs * median_of(samples, &TracedSample::launches),
               kNegligibleCost * gpu_us))
    return SecondTimer::none;
  const bool overlaps = median_of(samples, &TracedSample::overlap_us) > kNegligibleOverlap * gpu_us;
  return launches_graphs || overlaps || is_sustained ? SecondTimer::gated_events
                                                     : SecondTimer::serial_records;
}

TracingCost cost_by_serial_records(const std::vector<TracedSample>& concurrent,
                                   const std::vector<TracedSample>& serial, double tick_us) {
  const double each_us =
      overhead_us(median_of(serial, &TracedSample::marker_us), concurrent, tick_us);
  TracingCost cost;
  for (const std::string& symbol : symbols_of(concurrent)) {
    const double launches = median(of_kernel(serial, symbol, &Kernel::launches));
    if (launches != median(of_kernel(concurrent, symbol, &Kernel::launches))) continue;
    cost.by_kernel_us[symbol] =
        sure_excess_us(of_kernel(concurrent, symbol, &Kernel::time_us),
                       of_kernel(serial, symbol, &Kernel::time_us), launches * each_us, cost);
  }
  return cost;
}

TracingCost cost_by_events(const std::vector<TracedSample>& concurrent,
                           const std::vector<double>& events_us, double idle_us, double tick_us) {
  TracingCost cost;
  const double all_us = sure_excess_us(values_of(concurrent, &TracedSample::gpu_us), events_us,
                                       overhead_us(idle_us, concurrent, tick_us), cost);
  // Events cannot say whose it is, so the kernels share it by their times.
  double kernels_us = 0;
  for (const std::string& symbol : symbols_of(concurrent))
    kernels_us += cost.by_kernel_us[symbol] =
        median(of_kernel(concurrent, symbol, &Kernel::time_us));
  for (auto& each : cost.by_kernel_us) each.second *= kernels_us > 0 ? all_us / kernels_us : 0;
  return cost;
}

void remove_cost(std::vector<TracedSample>& samples, const TracingCost& cost, double sm_count) {
  double found_us = 0;
  for (const auto& each : cost.by_kernel_us) found_us += each.second;
  // A body may have got faster by its own state since it was traced.
  const double all_us = std::min(found_us, kOtherCards * most_tracing_cost_us(samples, sm_count));
  for (const auto& [symbol, own_us] : cost.by_kernel_us) {
    if (own_us == 0) continue;
    const double cost_us = own_us * all_us / found_us;
    const double kept = 1 - cost_us / median(of_kernel(samples, symbol, &Kernel::time_us));
    for (TracedSample& sample : samples) {
      const auto kernel = sample.kernels.find(symbol);
      if (kernel != sample.kernels.end()) kernel->second.time_us *= std::max(kept, 0.0);
    }
  }
  const double gpu_us = median_of(samples, &TracedSample::gpu_us);
  if (all_us >= gpu_us) return;
  for (TracedSample& sample : samples) sample.gpu_us *= 1 - all_us / gpu_us;
}

}  // namespace paceline
