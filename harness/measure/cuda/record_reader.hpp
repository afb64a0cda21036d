#pragma once

#include <cupti.h>

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "measure/trace.hpp"

namespace paceline::cuda {

// The record versions used here compile from CUDA 12.1 on, and later ones only append members.
template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

/// Of a kernel, a memset or a copy; else nothing.
std::optional<Activity> read_activity(const CUpti_Activity& record);

inline std::string_view symbol_of(const CUpti_ActivityKernel9& record) {
  return record.name == nullptr ? "unnamed kernel" : record.name;
}

/// A grid's or a block's, without the ones at the end.
std::vector<double> dimensions(double x, double y, double z);

/// Turns CUPTI's activity records into a trace. CUPTI calls it from threads of its own.
class RecordReader {
 public:
  void on_module(std::string_view cubin);
  void on_record(const CUpti_Activity& record);
  void on_dropped(std::size_t count);

  /// What came since the last call.
  Trace take();

 private:
  void add_kernel(const CUpti_ActivityKernel9& record, Activity& launch);

  std::mutex mutex_;
  Trace trace_;
  std::map<std::string, std::uint32_t, std::less<>> kernel_indices_;
  std::set<std::string> launchers_;
  std::map<std::string, Digest> code_;
};

}  // namespace paceline::cuda
