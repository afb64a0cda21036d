#pragma once

#include <cupti.h>

#include <array>
#include <map>
#include <mutex>
#include <vector>

#include "measure/fingerprint.hpp"

namespace paceline::cuda {

/// The calls that give an executable graph its kernels' arguments.
constexpr std::array kGraphCalls {
  CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiate, CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiate_v2,
      CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags,
      CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams,
      CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams_ptsz,
      CUPTI_DRIVER_TRACE_CBID_cuGraphExecUpdate, CUPTI_DRIVER_TRACE_CBID_cuGraphExecUpdate_v2,
      CUPTI_DRIVER_TRACE_CBID_cuGraphExecKernelNodeSetParams,
      CUPTI_DRIVER_TRACE_CBID_cuGraphExecKernelNodeSetParams_v2,
      CUPTI_DRIVER_TRACE_CBID_cuGraphExecChildGraphNodeSetParams,
#if CUDA_VERSION >= 12020
      CUPTI_DRIVER_TRACE_CBID_cuGraphExecNodeSetParams,
#endif
      CUPTI_DRIVER_TRACE_CBID_cuGraphExecDestroy
};

/// Reads the arguments of kernels from the driver calls that CUPTI reports, on any thread. A
/// graph's are read when it is instantiated: its launch shows none.
class ArgumentReader {
 public:
  void on_call(CUpti_CallbackId id, const CUpti_CallbackData& call);

  /// Those of the launches since the last call.
  Arguments take();

 private:
  Digest read(CUfunction function, void** values, void** extra);
  void read(CUgraph graph, Arguments& arguments);
  bool is_address(std::uint64_t word);

  std::recursive_mutex mutex_;  // Reading calls the driver, which may call back.
  Arguments launched_;
  std::map<CUgraphExec, Arguments> graphs_;
  std::map<CUfunction, std::optional<std::vector<std::pair<std::size_t, std::size_t>>>> layouts_;
  std::map<std::uint64_t, bool> is_address_by_page_;
};

}  // namespace paceline::cuda
