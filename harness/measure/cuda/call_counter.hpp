#pragma once

#include <cupti.h>

#include <map>
#include <mutex>
#include <string>

#include "measure/device.hpp"

namespace paceline::cuda {

/// Counts the CUDA calls that CUPTI's callbacks report, from any thread.
class CallCounter {
 public:
  void begin(CUcontext context);
  void on_call(CUpti_CallbackDomain domain, const CUpti_CallbackData& call);

  /// Throws if a launch failed, or went to another context.
  Census finish(CUdevice device);

 private:
  std::mutex mutex_;
  CUcontext context_ = nullptr;
  Census census_;
  std::map<CUfunction, std::string> launched_;
  bool captured_ = false;
  std::string fault_;
};

}  // namespace paceline::cuda
