#include "measure/bursts.hpp"

#include <algorithm>

namespace paceline {

std::size_t Bursts::repeat(const SamplingGoal& goal, std::vector<double>& times_us,
                           const std::function<void(std::size_t count)>& take) {
  constexpr double kSustainedBurstUs = 5e4;
  Device& device = caller_.device();
  const double start = device.now_us();
  const double longest_us = is_sustained_ ? kSustainedBurstUs : kBurstUs;
  std::size_t invalid = 0;
  int fruitless = 0;
  while (const std::size_t count =
             next_burst(goal, times_us, device.now_us() - start, sample_us_, longest_us)) {
    const std::size_t had = times_us.size();
    take(count);
    invalid += had + count - std::min(had + count, times_us.size());
    fruitless = times_us.size() > had ? 0 : fruitless + 1;
    if (fruitless == kMostFruitlessBursts) {
      times_us.clear();
      break;
    }
    watch_.after_burst();
    if (!is_sustained_) watch_.rest();
  }
  return invalid;
}

std::size_t Bursts::time(const SamplingGoal& goal, std::vector<double>& times_us,
                         const std::function<double()>& time_us) {
  return repeat(goal, times_us, [&](std::size_t count) {
    while (count-- > 0) {
      if (const double time = time_us(); time > 0) times_us.push_back(time);
    }
  });
}

std::size_t Bursts::trace(const SamplingGoal& goal, Records records,
                          std::vector<TracedSample>& samples) {
  std::vector<double> times_us;
  const auto take_times = [&] {
    times_us.clear();
    for (const TracedSample& sample : samples)
      times_us.push_back(caller_.per_call(sample.gpu_us > 0 ? sample.gpu_us : sample.transfer_us));
  };
  take_times();
  const std::size_t invalid = repeat(goal, times_us, [&](std::size_t count) {
    for (TracedSample& sample : caller_.trace(count, records)) {
      if (sample.operations > 0) samples.push_back(std::move(sample));
    }
    drop_short_samples(samples);
    take_times();
  });
  if (times_us.empty()) samples.clear();
  return invalid;
}

}  // namespace paceline
