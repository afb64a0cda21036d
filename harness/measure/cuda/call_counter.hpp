#pragma once

#include <cupti.h>

#include <array>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "measure/device.hpp"

namespace paceline::cuda {

/// The calls that allocate or free device memory. They alone are reported throughout a trace.
constexpr std::array kMemoryCalls{CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2,
                                  CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged,
                                  CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2,
                                  CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync,
                                  CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz,
                                  CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync,
                                  CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz,
                                  CUPTI_DRIVER_TRACE_CBID_cuMemMap,
                                  CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2,
                                  CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync,
                                  CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync_ptsz,
                                  CUPTI_DRIVER_TRACE_CBID_cuMemUnmap};

/// Counts the CUDA calls that CUPTI's callbacks report, from any thread.
class CallCounter {
 public:
  void begin(CUcontext context);
  void on_call(CUpti_CallbackDomain domain, const CUpti_CallbackData& call);

  std::vector<MemoryEvent> take_memory_events();

  /// Throws if a launch failed, or went to another context.
  DriverCalls finish(CUdevice device);

 private:
  void note_memory(const CUpti_CallbackData& call);

  std::mutex mutex_;
  CUcontext context_ = nullptr;
  DriverCalls calls_;
  std::vector<MemoryEvent> memory_;
  std::set<CUmemoryPool> pools_;  ///< Null stands for the device's current one.
  std::map<CUfunction, std::string> launched_;
  bool captured_ = false;
  std::string fault_;
};

}  // namespace paceline::cuda
