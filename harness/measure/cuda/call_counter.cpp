#include "measure/cuda/call_counter.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "measure/call_kind.hpp"
#include "measure/cuda/driver.hpp"
#include "model/kernel_name.hpp"

namespace paceline::cuda {
namespace {

CUfunction launched_function(const CUpti_CallbackData& call) {
  if (starts_with(call.functionName, "cuLaunchKernelEx")) {
    return static_cast<const cuLaunchKernelEx_params*>(call.functionParams)->f;
  }
  return *static_cast<const CUfunction*>(call.functionParams);  // The others take it first.
}

Number local_bytes(CUfunction function, CUdevice device) {
  constexpr auto kLocal = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
  int bytes = 0;
  // The runtime passes a CUkernel where the launch is declared to take a CUfunction.
  if (driver().cuKernelGetAttribute(&bytes, kLocal, reinterpret_cast<CUkernel>(function), device) ==
          CUDA_SUCCESS ||
      driver().cuFuncGetAttribute(&bytes, kLocal, function) == CUDA_SUCCESS) {
    return bytes;
  }
  return std::nullopt;
}

}  // namespace

void CallCounter::begin(CUcontext context) {
  const std::lock_guard lock(mutex_);
  context_ = context;
  census_ = {};
  launched_.clear();
  captured_ = false;
  fault_.clear();
}

void CallCounter::on_call(CUpti_CallbackDomain domain, const CUpti_CallbackData& call) {
  if (call.callbackSite != CUPTI_API_EXIT) return;
  const CallKind kind = kind_of_call(call.functionName);
  if (kind == CallKind::other) return;
  const std::lock_guard lock(mutex_);

  if (kind == CallKind::launch || kind == CallKind::graph_launch) {
    const int result = *static_cast<const int*>(call.functionReturnValue);
    if (result != 0) {
      fault_ = std::string("CUDA error in the body: ") + call.functionName + " failed with code " +
               std::to_string(result) + ". Check the launch's grid, block and shared memory";
    } else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && call.context != context_) {
      fault_ =
          "the body launches work on a second GPU or context, and a case is timed on one. "
          "Select the device before measure(), and keep the body on it";
    }
  }
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return;  // A runtime call leads to a driver call.

  if (kind == CallKind::synchronization) census_.synchronizations += 1;
  if (kind == CallKind::allocation) census_.allocations += 1;
  if (kind == CallKind::capture) captured_ = true;
  if (kind == CallKind::unload) launched_.clear();  // Their handles may be stale now.
  if (kind == CallKind::launch) {
    census_.direct_launches += 1;
    if (call.symbolName != nullptr) launched_.try_emplace(launched_function(call), call.symbolName);
  }
}

Census CallCounter::finish(CUdevice device) {
  const std::lock_guard lock(mutex_);
  if (!fault_.empty()) {
    check_runtime();  // Its message is the better one, and it must not reach the next test.
    throw Error(fault_);
  }
  if (captured_) census_.direct_launches = 0;
  for (const auto& [function, symbol] : launched_) {
    if (const Number bytes = local_bytes(function, device)) {
      census_.local_bytes[short_kernel_name(symbol)] = *bytes;
    }
  }
  return census_;
}

}  // namespace paceline::cuda
