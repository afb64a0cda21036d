#include "model/kernel_times.hpp"

#include <algorithm>

#include "base/json/layout.hpp"
#include "base/statistics.hpp"
#include "model/kernel_name.hpp"

namespace paceline {
namespace {

constexpr double kMostOverlap = 0.10;
/// Kernels whose times add up to more than this share of the call's ran side by side.
constexpr double kMostSum = 1.02;
/// The band of `gpu` is narrower than its own, for a kernel that takes this share of the call.
constexpr double kWholeCall = 0.5;

}  // namespace

std::string kernel_key(const std::string& name) { return kKernelTime + json::shortened(name); }

std::vector<KernelTime> kernel_times(const Measurement& process) {
  if (process.kernels.empty() || process.setup.timer == "events") return {};
  std::vector<Kernel> kernels = process.kernels;
  name_kernels(kernels);  // A command of the user's may give symbols.
  const double gpu_us = median(process.samples_us[Metric::gpu]);
  double sum_us = 0;
  for (const Kernel& each : kernels) sum_us += each.time_us - each.overlap_us.value_or(0);
  std::vector<KernelTime> times;
  for (Kernel& each : kernels) {
    // A command need not say which of its kernels overlap.
    const bool is_alone =
        sum_us <= kMostSum * gpu_us && !(each.overlap_us > kMostOverlap * each.time_us);
    const bool has_gauge = is_alone && each.time_us < kWholeCall * gpu_us;
    times.push_back({kernel_key(each.name), std::move(each), is_alone, has_gauge});
  }
  return times;
}

}  // namespace paceline
