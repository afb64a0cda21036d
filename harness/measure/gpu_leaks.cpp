#include "measure/gpu_leaks.hpp"

#include <algorithm>
#include <cmath>

#include "base/machine.hpp"

namespace paceline {
namespace {

Holdings less_heap(Holdings held, double bytes) {
  if (std::optional<Holding>& heap = held[Resource::heap]) heap->units -= bytes;
  return held;
}

/// It errs high, so that a leak is never read as larger than it is.
double with_slack(double launch_bytes) {
  return launch_bytes > 0 ? launch_bytes + kDriverHeapSlackBytes : 0;
}

}  // namespace

// With CUPTI 13.0 attached, each launch keeps 32 bytes once the process has run a graph.
double GpuLeaks::heap_bytes_per_launch() {
  constexpr int kRounds = 16;
  Device& device = caller_.device();
  device.time_enqueue_us();
  const double launches = device.launch_count();
  const double bytes = os::heap_bytes().value_or(0);
  for (int i = 0; i < kRounds; ++i) device.time_enqueue_us();
  const double each = (os::heap_bytes().value_or(0) - bytes) / (device.launch_count() - launches);
  return each > kLeastHeapLeakBytes ? std::max(each, kDriverHeapBytes) : 0;
}

void GpuLeaks::note_traced(const Holdings& left, double calls) {
  LeakSearch::declare(left, out_.gauges);
  search_.note(Ledgers().holdings(), left, calls);
}

void GpuLeaks::watch_host(const DriverCalls& of_call, const Device::Work& take_samples) {
  const std::size_t made = caller_.samples_made;
  const double own_launches = caller_.device().launch_count();
  const Holdings before = holdings_of_host(true);
  take_samples();
  const Holdings after = holdings_of_host(true);
  LeakSearch::declare(before, out_.gauges);
  const auto calls = static_cast<double>((caller_.samples_made - made) * caller_.calls);
  LeakSearch plain;
  plain.note(before, after, calls);
  if (!plain.has_sign()) return;
  const double launches = caller_.device().launch_count() - own_launches;
  // Now and then malloc gives a larger block. Counted for every launch, that hides a small leak.
  const double launch_bytes =
      std::floor(heap_bytes_per_launch() / kLeastHeapLeakBytes) * kLeastHeapLeakBytes;
  double bytes = launches * launch_bytes;
  for (const DriverCall& each : of_call.made)
    bytes += enqueues(each.facts.kind) ? calls * with_slack(launch_bytes) : 0;
  search_.note(before, less_heap(after, bytes), calls);
}

bool GpuLeaks::finish(double sample_us) {
  if (!search_.has_sign()) return false;
  bool has_filled = false;
  Device& device = caller_.device();
  const bool can_follow = out_.gauges.has(kOperations);
  caller_.ledgers = {};
  const auto search = [&] {
    const double launch_bytes = with_slack(heap_bytes_per_launch());
    const auto call_more = [&](std::size_t samples) {
      for (; !can_follow && samples > 0; --samples) caller_.time_by_host_us();
      caller_.follow(samples);
      return less_heap(caller_.ledgers.holdings(holdings_of_host(true)),
                       launch_bytes * device.launch_count());
    };
    has_filled = search_.finish(
        call_more, [&] { return device.now_us(); },
        {caller_.samples_made, caller_.calls, sample_us}, out_);
  };
  can_follow ? device.follow_resources(search) : search();
  return has_filled;
}

}  // namespace paceline
