#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/values.hpp"

namespace paceline {

struct Interval {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
};

/// Total time in which at least one interval was open.
std::uint64_t busy_time_ns(std::vector<Interval> intervals);

/// One thing that the GPU did. Marker kernels open and close each sample.
struct Activity {
  enum class Kind : std::uint8_t { kernel, memset, device_copy, transfer, open, close };

  Interval time;
  Kind kind = Kind::kernel;
  std::uint32_t kernel = 0;  ///< An index into `Trace::kernels`.
  std::uint64_t bytes = 0;
  std::uint64_t threads = 0;
  enum class Host : std::uint8_t { none, pinned, pageable_source, pageable_target };
  Host host = Host::none;  ///< The host's memory that a copy or a memset touches.
  std::uint32_t stream = 0;
  Digest shape = 0;        ///< Of a launch or a memset.
  std::uint32_t call = 0;  ///< The id of the CUDA call that it came from.
};

/// A kernel as it was first launched in a trace. Its name is its symbol.
struct TracedKernel {
  Kernel facts;
  bool launches_from_device = false;  ///< What it launches has no record.
};

struct Trace {
  std::vector<Activity> activities;
  std::vector<TracedKernel> kernels;
  std::size_t dropped = 0;
};

/// What the GPU did between two markers.
struct TracedSample {
  double gpu_us = 0;
  double transfer_us = 0;
  double operations = 0;
  double launches = 0;
  double bytes_copied = 0;
  double transfer_bytes = 0;
  double pageable_bytes = 0;
  double overlap_us = 0;       ///< How much longer the parts of `gpu_us` are than the whole.
  double copy_overlap_us = 0;  ///< The time that is in both `gpu_us` and `transfer_us`.
  double early_launches = 0;
  double threads = 0;
  double marker_us = 0;  ///< What the empty kernel that opened the sample read.

  std::size_t streams = 0;      ///< Those that the work in `gpu_us` ran in.
  Digest other_operations = 0;  ///< The memsets and the copies on the device.

  std::map<std::string, Kernel> kernels;  ///< By symbol.
  std::string launcher;           ///< A kernel that launches work from the device, if one ran.
  std::vector<Activity> records;  ///< Only of a sample that was traced alone.
};

/// The samples of a trace that are whole. A fault that cannot be placed spoils all `expected`.
std::vector<TracedSample> valid_samples(Trace trace, std::size_t expected);

/// Removes samples with fewer operations than most have: a record of theirs is missing.
void drop_short_samples(std::vector<TracedSample>& samples);

/// Each kernel with its median time and launches in one of `calls` calls, the longest first.
std::vector<Kernel> summarize_kernels(const std::vector<TracedSample>& samples, std::size_t calls);

}  // namespace paceline
