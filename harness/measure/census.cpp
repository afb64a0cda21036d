#include "measure/census.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "measure/pacing.hpp"
#include "measure/range.hpp"

namespace paceline {
namespace {

/// Memory is followed through several calls: a leak must go on, and a body may allocate only at
/// times.
constexpr std::size_t kMostMemoryCalls = 8;
constexpr double kGlanceBudgetUs = 500;
constexpr double kMemoryBudgetUs = 5e4;

/// Whether one of the next calls allocates or frees, of those that there is time for.
bool touches_memory_at_times(Caller& caller, double call_us) {
  if (call_us > kGlanceBudgetUs) return false;
  const auto glance = [&] {
    for (auto left = std::min(calls_within(kGlanceBudgetUs, call_us), kMostMemoryCalls); left > 0;
         --left)
      caller.time_by_host_us();
  };
  return !caller.device().follow_memory(glance).empty();
}

void gauge_memory(Caller& caller, const DriverCalls& first, double call_us, Measurement& out) {
  Device& device = caller.device();
  std::size_t half = 0;
  if (!first.memory.empty() || touches_memory_at_times(caller, call_us))
    half = std::clamp<std::size_t>(calls_within(kMemoryBudgetUs, call_us), 2, kMostMemoryCalls) / 2;

  double peak_bytes = Ledger().add(first.memory);
  Ledger ledger;
  double blocks_halfway = 0;
  for (std::size_t call = 0; call < 2 * half; ++call) {
    if (call == half) blocks_halfway = ledger.added_blocks();
    // A reset may free what the call before it returned.
    if (caller.has_preparation()) ledger.add(device.follow_memory([&] { caller.prepare(); }));
    peak_bytes = std::max(peak_bytes, ledger.add(device.follow_memory([&] { caller.call(); })));
    device.synchronize();
  }
  const bool leaks = blocks_halfway > 0 && ledger.added_blocks() > blocks_halfway;
  out.gauges[Gauge::leaked_bytes] =
      leaks ? std::round(ledger.added_bytes() / static_cast<double>(2 * half)) : 0;

  // A graph allocates with no call to the driver.
  if (first.graph_launches > 0)
    peak_bytes += device.graph_memory_bytes([&] { caller.time_by_host_us(); });
  out.gauges[Gauge::peak_bytes] = peak_bytes;
}

}  // namespace

std::optional<Census> take_census(Caller& caller, double call_us, Measurement& out) {
  const Range range("census");
  for (int tries = 0; tries < kMostFruitlessBursts; ++tries) {
    DriverCalls calls;
    const auto samples = caller.trace(1, Records::concurrent, [&] {
      calls = caller.device().count_calls([&] { caller.call(); });
    });
    if (samples.empty() || samples[0].launches < calls.direct_launches) continue;
    const TracedSample& sample = samples[0];
    if (sample.operations == 0) {
      throw Error("the body did no GPU work. Launch the work inside it, or use paceline::host()");
    }
    out.counts[Count::operations] = sample.operations;
    out.counts[Count::launches] = sample.launches;
    out.counts[Count::bytes_copied] = sample.bytes_copied;
    out.counts[Count::synchronizations] = calls.synchronizations;
    out.counts[Count::allocations] = calls.allocations;
    out.counts[Count::launch_calls] = calls.direct_launches + calls.graph_launches;
    out.traits[Trait::graph_launches] = calls.graph_launches;
    out.traits[Trait::pool_threshold_bytes] = calls.pool_threshold_bytes;
    gauge_memory(caller, calls, call_us, out);
    return Census{calls, sample};
  }
  return std::nullopt;
}

}  // namespace paceline
