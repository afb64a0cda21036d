#include "measure/cuda/call_counter.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "measure/call_kind.hpp"
#include "measure/cuda/callback.hpp"
#include "measure/cuda/driver.hpp"

namespace paceline::cuda {
namespace {

Number release_threshold_bytes(CUmemoryPool pool, CUdevice device) {
  if (pool == nullptr) driver().cuDeviceGetMemPool(&pool, device);
  cuuint64_t bytes = 0;
  if (driver().cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes) !=
      CUDA_SUCCESS)
    return std::nullopt;
  return static_cast<double>(bytes);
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
  calls_ = {};
  launched_.clear();
  pools_.clear();
  captured_ = false;
  fault_.clear();
}

void CallCounter::note_memory(const CUpti_CallbackData& call) {
  const std::string_view function = call.functionName;
  if (!starts_with(function, "cuMem") || result_of(call) != 0) return;
  // The `_ptsz` form of a function takes the same arguments.
  const std::string_view name = function.substr(0, function.find('_'));
  const auto allocated = [&](const auto& given) {
    if (given.bytesize > 0) memory_.push_back({false, *given.dptr, given.bytesize});
  };
  const auto freed = [&](CUdeviceptr address, std::size_t bytes = 1) {
    if (address != 0) memory_.push_back({true, address, bytes});
  };
  if (name == "cuMemAlloc") {
    allocated(arguments<cuMemAlloc_v2_params>(call));
  } else if (name == "cuMemAllocManaged") {
    allocated(arguments<cuMemAllocManaged_params>(call));
  } else if (name == "cuMemAllocAsync") {
    allocated(arguments<cuMemAllocAsync_params>(call));
    pools_.insert(nullptr);
  } else if (name == "cuMemAllocFromPoolAsync") {
    allocated(arguments<cuMemAllocFromPoolAsync_params>(call));
    pools_.insert(arguments<cuMemAllocFromPoolAsync_params>(call).pool);
  } else if (name == "cuMemAllocPitch") {
    const auto& given = arguments<cuMemAllocPitch_v2_params>(call);
    memory_.push_back({false, *given.dptr, *given.pPitch * given.Height});
  } else if (name == "cuMemMap") {
    const auto& given = arguments<cuMemMap_params>(call);
    memory_.push_back({false, given.ptr, given.size});
  } else if (name == "cuMemFree") {
    freed(arguments<cuMemFree_v2_params>(call).dptr);
  } else if (name == "cuMemFreeAsync") {
    freed(arguments<cuMemFreeAsync_params>(call).dptr);
  } else if (name == "cuMemUnmap") {
    freed(arguments<cuMemUnmap_params>(call).ptr, arguments<cuMemUnmap_params>(call).size);
  }
}

void CallCounter::on_call(CUpti_CallbackDomain domain, const CUpti_CallbackData& call) {
  if (call.callbackSite != CUPTI_API_EXIT) return;
  const CallKind kind = kind_of_call(call.functionName);
  const std::lock_guard lock(mutex_);
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) note_memory(call);

  if (kind == CallKind::launch || kind == CallKind::graph_launch) {
    const int result = result_of(call);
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

  if (kind == CallKind::synchronization) calls_.synchronizations += 1;
  if (kind == CallKind::allocation) calls_.allocations += 1;
  if (kind == CallKind::capture) captured_ = true;
  if (kind == CallKind::graph_launch) calls_.graph_launches += 1;
  if (kind == CallKind::unload) {
    launched_.clear();
    pools_.clear();
  }
  if (kind == CallKind::launch) {
    calls_.direct_launches += 1;
    if (call.symbolName != nullptr)
      launched_.try_emplace(launch_of(call).function, call.symbolName);
  }
}

std::vector<MemoryEvent> CallCounter::take_memory_events() {
  const std::lock_guard lock(mutex_);
  return std::exchange(memory_, {});
}

DriverCalls CallCounter::finish(CUdevice device) {
  const std::lock_guard lock(mutex_);
  if (!fault_.empty()) {
    check_runtime();  // Its message is the better one, and it must not reach the next test.
    throw Error(fault_);
  }
  if (captured_) calls_.direct_launches = 0;
  for (const auto& [function, symbol] : launched_) {
    if (const Number bytes = local_bytes(function, device)) {
      calls_.local_bytes[symbol] = *bytes;
    }
  }
  for (CUmemoryPool pool : pools_) {
    const Number bytes = release_threshold_bytes(pool, device);
    Number& lowest = calls_.pool_threshold_bytes;
    if (!lowest || (bytes && bytes < lowest)) lowest = bytes;
  }
  return calls_;
}

}  // namespace paceline::cuda
