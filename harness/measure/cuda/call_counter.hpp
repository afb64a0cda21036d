#pragma once

#include <cupti.h>

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "measure/device.hpp"

namespace paceline::cuda {

/// Counts the CUDA calls that CUPTI's callbacks report, from any thread.
class CallCounter {
 public:
  void begin(CUcontext context);
  void on_call(CUpti_CallbackDomain domain, const CUpti_CallbackData& call);

  /// Throws if a launch failed, or went to another context.
  DriverCalls finish(CUdevice device);

 private:
  void note_memory(const CUpti_CallbackData& call);

  std::mutex mutex_;
  CUcontext context_ = nullptr;
  DriverCalls calls_;
  std::set<CUmemoryPool> pools_;  ///< Null stands for the device's current one.
  std::map<CUfunction, std::string> launched_;
  bool captured_ = false;
  std::string fault_;
};

}  // namespace paceline::cuda
