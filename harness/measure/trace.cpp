#include "measure/trace.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/statistics.hpp"

namespace paceline {
namespace {

using Position = std::vector<Activity>::const_iterator;

constexpr std::size_t kMostKernelsKept = 64;

bool is_marker(const Activity& activity) {
  return activity.kind == Activity::Kind::open || activity.kind == Activity::Kind::close;
}

double to_us(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }

double length_us(const Activity& activity) {
  return to_us(activity.time.end_ns - std::min(activity.time.start_ns, activity.time.end_ns));
}

/// What runs on the GPU, in the order of starts.
class Timeline {
 public:
  /// Adds to a kernel's times, if the activity is a launch of one. Returns whether it started
  /// early.
  bool add(const Activity& activity, Kernel* kernel) {
    const auto [start_ns, end_ns] = activity.time;
    const auto shared_us = [&, start_ns = start_ns, end_ns = end_ns](std::uint64_t until_ns) {
      return to_us(std::clamp(until_ns, start_ns, end_ns) - start_ns);
    };
    // The record of a dependent launch includes its wait for the kernel ahead.
    std::uint64_t& stream_end_ns = stream_ends_ns_[activity.stream];
    const double waiting_us = shared_us(stream_end_ns);
    stream_end_ns = std::max(stream_end_ns, end_ns);
    if (kernel != nullptr) kernel->time_us += length_us(activity) - waiting_us;
    for (Kernel* each : {kernel, last_}) {
      if (each != nullptr)
        each->overlap_us = each->overlap_us.value_or(0) + shared_us(last_end_ns_);
    }
    if (end_ns > last_end_ns_) std::tie(last_, last_end_ns_) = std::pair(kernel, end_ns);
    return waiting_us > 0;
  }

 private:
  std::map<std::uint32_t, std::uint64_t> stream_ends_ns_;
  Kernel* last_ = nullptr;  ///< What ends last, if that is a kernel.
  std::uint64_t last_end_ns_ = 0;
};

std::optional<TracedSample> read_sample(Position first, Position last,
                                        const std::vector<TracedKernel>& kernels) {
  TracedSample sample;
  std::vector<Interval> gpu;
  std::vector<Interval> transfers;
  std::set<std::uint32_t> streams;
  Timeline timeline;

  for (; first != last; ++first) {
    const Activity& activity = *first;
    if (activity.time.end_ns < activity.time.start_ns) return std::nullopt;
    (activity.kind == Activity::Kind::transfer ? transfers : gpu).push_back(activity.time);

    sample.operations += 1;
    sample.bytes_copied += static_cast<double>(activity.bytes);
    if (activity.kind == Activity::Kind::transfer) {
      sample.transfer_bytes += static_cast<double>(activity.bytes);
      if (activity.host > Activity::Host::pinned)
        sample.pageable_bytes += static_cast<double>(activity.bytes);
    } else {
      sample.overlap_us += length_us(activity);
      streams.insert(activity.stream);
      if (activity.kind != Activity::Kind::kernel) {
        sample.other_operations += digest_of({activity.bytes, activity.shape});
        timeline.add(activity, nullptr);
      }
    }
    if (activity.kind != Activity::Kind::kernel) continue;

    const TracedKernel& traced = kernels.at(activity.kernel);
    Kernel& kernel = sample.kernels.try_emplace(traced.facts.name, traced.facts).first->second;
    kernel.launches += 1;
    kernel.fingerprint[Part::shape] += activity.shape;
    if (timeline.add(activity, &kernel)) sample.early_launches += 1;
    sample.launches += 1;
    sample.threads += static_cast<double>(activity.threads);
    if (traced.launches_from_device) sample.launcher = kernel.name;
  }
  const std::uint64_t gpu_ns = busy_time_ns(gpu);
  const std::uint64_t transfer_ns = busy_time_ns(transfers);
  sample.streams = streams.size();
  sample.gpu_us = to_us(gpu_ns);
  sample.transfer_us = to_us(transfer_ns);
  sample.overlap_us -= sample.gpu_us;
  if (transfer_ns > 0) {
    gpu.insert(gpu.end(), transfers.begin(), transfers.end());
    sample.copy_overlap_us = to_us(gpu_ns + transfer_ns - busy_time_ns(std::move(gpu)));
  }
  return sample;
}

}  // namespace

std::uint64_t busy_time_ns(std::vector<Interval> intervals) {
  std::sort(intervals.begin(), intervals.end(),
            [](const Interval& a, const Interval& b) { return a.start_ns < b.start_ns; });
  std::uint64_t total = 0;
  std::uint64_t covered_until = 0;
  for (const Interval& interval : intervals) {
    const std::uint64_t from = std::max(interval.start_ns, covered_until);
    if (interval.end_ns <= from) continue;
    total += interval.end_ns - from;
    covered_until = interval.end_ns;
  }
  return total;
}

std::vector<TracedSample> valid_samples(Trace trace, std::size_t expected) {
  std::vector<Activity>& all = trace.activities;
  std::sort(all.begin(), all.end(),
            [](const Activity& a, const Activity& b) { return a.time.start_ns < b.time.start_ns; });
  if (trace.dropped > 0 || all.empty() || all.front().time.start_ns == 0) return {};

  std::vector<TracedSample> samples;
  std::size_t opened = 0;
  for (auto marker = std::find_if(all.cbegin(), all.cend(), is_marker); marker != all.cend();) {
    const auto next = std::find_if(marker + 1, all.cend(), is_marker);
    if (marker->kind == Activity::Kind::open && next != all.cend()) {
      ++opened;
      if (auto sample = read_sample(marker + 1, next, trace.kernels)) {
        sample->marker_us = length_us(*marker);
        if (expected == 1) sample->records.assign(marker + 1, next);
        samples.push_back(std::move(*sample));
      }
    }
    marker = next;
  }
  if (opened != expected) return {};
  return samples;
}

void drop_short_samples(std::vector<TracedSample>& samples) {
  std::map<double, std::size_t> how_often;
  for (const TracedSample& sample : samples) ++how_often[sample.operations];
  for (const auto& entry : how_often) {
    if (entry.second * 2 <= samples.size()) continue;
    const auto is_short = [&](const TracedSample& sample) {
      return sample.operations < entry.first;
    };
    samples.erase(std::remove_if(samples.begin(), samples.end(), is_short), samples.end());
    return;
  }
}

std::vector<Kernel> summarize_kernels(const std::vector<TracedSample>& samples, std::size_t calls) {
  std::map<std::string, std::vector<const Kernel*>> by_name;
  for (const TracedSample& sample : samples) {
    for (const auto& [name, kernel] : sample.kernels) by_name[name].push_back(&kernel);
  }
  std::vector<Kernel> kernels;
  for (const auto& entry : by_name) {
    const auto per_call = [&](auto member) {
      std::vector<double> values;
      for (const Kernel* kernel : entry.second)
        values.push_back(Number(kernel->*member).value_or(0));
      values.resize(samples.size(), 0);
      return round_to_digits(median(values) / static_cast<double>(calls), 6);
    };
    Kernel kernel = *entry.second.front();
    kernel.time_us = per_call(&Kernel::time_us);
    kernel.launches = per_call(&Kernel::launches);
    kernel.overlap_us = per_call(&Kernel::overlap_us);
    if (kernel.overlap_us == 0) kernel.overlap_us.reset();
    if (kernel.launches > 0) kernels.push_back(std::move(kernel));
  }
  std::stable_sort(kernels.begin(), kernels.end(),
                   [](const Kernel& a, const Kernel& b) { return a.time_us > b.time_us; });
  kernels.resize(std::min(kernels.size(), kMostKernelsKept));
  return kernels;
}

}  // namespace paceline
