#pragma once

// The parts of a call that CUPTI reports.

#include <cupti.h>

#include "base/text.hpp"

namespace paceline::cuda {

template <class Parameters>
const Parameters& arguments(const CUpti_CallbackData& call) {
  return *static_cast<const Parameters*>(call.functionParams);
}

/// Zero for success, in the driver and in the runtime.
inline int result_of(const CUpti_CallbackData& call) {
  return *static_cast<const int*>(call.functionReturnValue);
}

struct KernelLaunch {
  CUfunction function;
  void** values;
  void** extra;
};

/// Of a driver call that launches a kernel. Its `_ptsz` form takes the same arguments.
inline KernelLaunch launch_of(const CUpti_CallbackData& call) {
  if (starts_with(call.functionName, "cuLaunchCooperativeKernel")) {
    const auto& given = arguments<cuLaunchCooperativeKernel_params>(call);
    return {given.f, given.kernelParams, nullptr};
  }
  if (starts_with(call.functionName, "cuLaunchKernelEx")) {
    const auto& given = arguments<cuLaunchKernelEx_params>(call);
    return {given.f, given.kernelParams, given.extra};
  }
  const auto& given = arguments<cuLaunchKernel_params>(call);
  return {given.f, given.kernelParams, given.extra};
}

}  // namespace paceline::cuda
