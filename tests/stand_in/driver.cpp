// The driver's functions, as far as Paceline uses them.

#include <array>
#include <chrono>
#include <cstring>
#include <deque>
#include <fstream>
#include <thread>
#include <utility>

#include "card.hpp"
#include "stand_in.h"

using namespace stand_in;

namespace {

std::uint64_t& time_ns_of(CUevent event) { return *reinterpret_cast<std::uint64_t*>(event); }

void check_reentry() {
  if (is_in_callback && setting("STAND_IN_REENTRY", 1) == 0) std::abort();
}

}  // namespace

CUresult cuDriverGetVersion(int* version) {
  return *version = setting("STAND_IN_DRIVER", 13000), CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int /*ordinal*/) { return *device = 0, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  *value = attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? 58
           : attribute == CU_DEVICE_ATTRIBUTE_CLOCK_RATE         ? 2'000'000
                                                                 : 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return *context = reinterpret_cast<CUcontext>(&card()), CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  return cuCtxGetCurrent(context);
}

CUresult cuCtxGetId(CUcontext /*context*/, unsigned long long* id) { return *id = 1, CUDA_SUCCESS; }

CUresult cuCtxSynchronize() {
  std::this_thread::sleep_for(std::chrono::microseconds(std::exchange(card().unfinished_us, 0)));
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) { return *device = 0, CUDA_SUCCESS; }

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  return std::strncpy(name, "Test GPU", static_cast<std::size_t>(length)), CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice /*device*/) { return *uuid = {}, CUDA_SUCCESS; }

CUresult cuKernelGetAttribute(int* /*value*/, CUfunction_attribute /*attribute*/,
                              CUkernel /*kernel*/, CUdevice /*device*/) {
  return CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute /*attribute*/, CUfunction function) {
  return *value = reinterpret_cast<FakeKernel*>(function)->local_bytes, CUDA_SUCCESS;
}

// The headers of CUDA 12.0 do not declare these.
extern "C" {

CUresult cuKernelGetName(const char** /*name*/, CUkernel /*kernel*/) {
  return check_reentry(), CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  check_reentry();
  return *name = reinterpret_cast<FakeKernel*>(function)->name.c_str(), CUDA_SUCCESS;
}

CUresult cuKernelGetParamInfo(CUkernel, std::size_t, std::size_t*, std::size_t*) {
  return CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset,
                            std::size_t* size) {
  check_reentry();
  if (index >= reinterpret_cast<FakeKernel*>(function)->parameters) return CUDA_ERROR_INVALID_VALUE;
  return *offset = 8 * index, *size = 8, CUDA_SUCCESS;
}
}

CUresult cuPointerGetAttribute(void* /*value*/, CUpointer_attribute /*attribute*/,
                               CUdeviceptr address) {
  check_reentry();
  const auto block = card().blocks.find(address >> 32 << 32);
  return block != card().blocks.end() && address - block->first < block->second
             ? CUDA_SUCCESS
             : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  *module = reinterpret_cast<CUmodule>(&card());
  const auto* text = static_cast<const char*>(image);
  if (*text != '.')
    return setting("STAND_IN_DRIVER", CUDA_VERSION) < CUDA_VERSION ? CUDA_ERROR_INVALID_IMAGE
                                                                   : CUDA_SUCCESS;
  if (const char* file = std::getenv("STAND_IN_PTX")) std::ofstream(file) << text;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name) {
  FakeKernel& kernel = card().kernels.try_emplace({name, 0}, FakeKernel{name, 0}).first->second;
  return *function = reinterpret_cast<CUfunction>(&kernel), CUDA_SUCCESS;
}

// Only Paceline's probes are launched so. Those of many blocks are its canaries.
CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned,
                        unsigned, unsigned, unsigned, CUstream, void**, void**) {
  gpu_launch(reinterpret_cast<FakeKernel*>(function)->name.c_str(), blocks > 1 ? 80 : 1, 1, 0, 1);
  return CUDA_SUCCESS;
}

// What paceline_probe writes on a quiet card at 2 GHz.
CUresult cuMemcpyDtoH(void* host, CUdeviceptr /*device*/, std::size_t bytes) {
  constexpr std::array<std::uint64_t, 5> kSeen{50'000, 100'000, 32, 32, 0};
  if (bytes == sizeof kSeen) std::memcpy(host, kSeen.data(), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t /*bytes*/) {
  return *address = 1, CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void** host, std::size_t /*bytes*/) {
  return *host = &card(), CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  static std::deque<std::uint64_t> times_ns;
  return *event = reinterpret_cast<CUevent>(&times_ns.emplace_back()), CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream /*stream*/) {
  return time_ns_of(event) = card().now_ns, CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent from, CUevent to) {
  return *milliseconds = static_cast<float>(time_ns_of(to) - time_ns_of(from)) / 1e6F, CUDA_SUCCESS;
}

// Of the one graph, only the conditional node is given.
CUresult cuGraphGetNodes(CUgraph /*graph*/, CUgraphNode* /*nodes*/, std::size_t* count) {
  return *count = card().loop_us > 0 ? 1 : 0, CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode /*node*/, CUgraphNodeType* type) {
  return *type = static_cast<CUgraphNodeType>(CU_GRAPH_NODE_TYPE_BATCH_MEM_OP + 1), CUDA_SUCCESS;
}

// These leave nothing that the simulated GPU keeps.
CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxResetPersistingL2Cache() { return CUDA_SUCCESS; }
CUresult cuModuleUnload(CUmodule) { return CUDA_SUCCESS; }
CUresult cuMemFree(CUdeviceptr) { return CUDA_SUCCESS; }
CUresult cuMemFreeHost(void*) { return CUDA_SUCCESS; }
CUresult cuMemsetD32(CUdeviceptr, unsigned, std::size_t) { return CUDA_SUCCESS; }
CUresult cuMemcpyHtoD(CUdeviceptr, const void*, std::size_t) { return CUDA_SUCCESS; }
CUresult cuStreamCreate(CUstream*, unsigned) { return CUDA_SUCCESS; }
CUresult cuStreamDestroy(CUstream) { return CUDA_SUCCESS; }
CUresult cuEventDestroy(CUevent) { return CUDA_SUCCESS; }
CUresult cuDeviceGraphMemTrim(CUdevice) { return CUDA_SUCCESS; }
CUresult cuDeviceSetGraphMemAttribute(CUdevice, CUgraphMem_attribute, void*) {
  return CUDA_SUCCESS;
}

// Paceline goes on without these.
CUresult cuGetErrorName(CUresult, const char**) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuGetErrorString(CUresult, const char**) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuCtxGetLimit(std::size_t*, CUlimit) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuMemGetInfo(std::size_t*, std::size_t*) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuDeviceGetMemPool(CUmemoryPool*, CUdevice) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuMemPoolGetAttribute(CUmemoryPool, CUmemPool_attribute, void*) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuDeviceGetGraphMemAttribute(CUdevice, CUgraphMem_attribute, void*) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuGraphKernelNodeGetParams(CUgraphNode, CUDA_KERNEL_NODE_PARAMS*) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode, CUgraph*) { return CUDA_ERROR_NOT_SUPPORTED; }
