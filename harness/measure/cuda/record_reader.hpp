#pragma once

#include <cupti.h>

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "measure/trace.hpp"

namespace paceline::cuda {

/// Turns CUPTI's activity records into a trace. CUPTI calls it from threads of its own.
class RecordReader {
 public:
  void on_module(std::string_view cubin);
  void on_record(const CUpti_Activity& record);
  void on_dropped(std::size_t count);

  /// What came since the last call.
  Trace take();

 private:
  void add_kernel(const CUpti_ActivityKernel9& record);

  std::mutex mutex_;
  Trace trace_;
  std::map<std::string, std::uint32_t, std::less<>> kernel_indices_;
  std::set<std::string> launchers_;
  std::map<std::string, Digest> code_;
};

}  // namespace paceline::cuda
