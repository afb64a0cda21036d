#pragma once

// A traced test is a case whose gauges sum what the library did on the GPU while the test ran.

#include <algorithm>
#include <array>
#include <string>

#include "base/text.hpp"
#include "model/gauges.hpp"

namespace paceline {

/// Stands where a timed case names its timer.
constexpr const char* kTraceTimer = "trace";

/// Each traced case has these, unless its runs disagreed on one. A file leaves out the zeros.
constexpr std::array<const char*, 14> kTraceCounts{
    kSpillBytes,        kWaits,         kCopies,          kFills,           kKernelLaunches,
    kDriverAllocations, kUploadedBytes, kDownloadedBytes, kDeviceCopyBytes, kAllocatedBytes,
    kDefaultStream,     kPeakBytes,     kPoolBytes,       kPoolPeakBytes};

/// One of these may take the place of another.
constexpr std::array<const char*, 3> kOperationCounts{kCopies, kFills, kKernelLaunches};

inline bool is_operation_count(std::string_view key) {
  return std::count(kOperationCounts.begin(), kOperationCounts.end(), key) > 0;
}

/// The gauge whose sites explain a rise of this one.
inline std::string gauge_of_sites(const std::string& key) {
  if (key == kPoolBytes) return kPoolPeakBytes;
  return key == kPeakBytes ? kAllocatedBytes : key;
}

/// Each kernel of a suite is a case too, of its spills alone.
inline bool is_traced_kernel(std::string_view name) { return starts_with(name, kKernelTime); }

/// What tells one run of a test from another. The first three are digests.
struct Traced {
  std::string test;       ///< Of its source, and of what that uses.
  std::string kernels;    ///< Of their names and counts, with those of copies and fills.
  std::string shapes;     ///< Of their launches.
  std::string software;   ///< As in `libcuda 580.65, torch 2.9.0`.
  bool is_whole = false;  ///< The library's work could not be told from the test's own.
  Number block;           ///< Of a kernel's case: the threads that it is launched with.

  // Of one run, and not stored in a baseline:
  bool is_repeat = false;   ///< The test had just run in the same process.
  bool is_untimed = false;  ///< Another process worked on the GPU meanwhile.
};

}  // namespace paceline
