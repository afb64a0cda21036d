// Stands in for libcuda and libcupti, as far as the tracer uses them.

#include "stand_in.h"

#include <cupti.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace {

constexpr std::uint32_t kDefaultStreamId = 7;
constexpr std::size_t kRecordBytes = 256;

struct FakeKernel {
  std::string name;
  int local_bytes;
};

struct Card {
  std::recursive_mutex mutex;
  CUpti_CallbackFunc callback = nullptr;
  std::set<CUpti_CallbackId> enabled;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::uint8_t* buffer = nullptr;
  std::size_t room = 0;
  std::size_t used = 0;
  std::size_t dropped = 0;
  std::uint32_t calls = 0;
  std::uint64_t now_ns = 1;
  std::map<std::pair<std::string, int>, FakeKernel> kernels;
  bool is_capturing = false;
  std::vector<CUpti_ActivityKernel9> graph;
};

Card& card() {
  static Card& one = *new Card;  // The tracer calls at exit.
  return one;
}

/// A call's id is its place here.
constexpr const char* kCalls[]{"",
                               "cuLaunchKernel",
                               "cuMemcpyHtoDAsync_v2",
                               "cuMemcpyDtoHAsync_v2",
                               "cuMemcpyDtoDAsync_v2",
                               "cuMemsetD8Async",
                               "cuMemAlloc_v2",
                               "cuMemFree_v2",
                               "cuStreamSynchronize",
                               "cuStreamQuery",
                               "cuStreamBeginCapture_v2",
                               "cuStreamEndCapture",
                               "cuGraphLaunch"};

void start() {
  const char* file = std::getenv("CUDA_INJECTION64_PATH");
  void* library = file == nullptr ? nullptr : ::dlopen(file, RTLD_NOW);
  if (library != nullptr) reinterpret_cast<int (*)()>(::dlsym(library, "InitializeInjection"))();
}

void flush() {
  Card& own = card();
  if (own.buffer != nullptr) own.complete(nullptr, 0, own.buffer, own.room, own.used);
  own.buffer = nullptr;
  own.used = 0;
}

template <class Record>
void add(Record record, std::uint32_t call, int stream, std::uint64_t time_ns) {
  static_assert(sizeof record <= kRecordBytes);
  Card& own = card();
  const std::lock_guard lock(own.mutex);
  if (own.request == nullptr) return;
  record.correlationId = call;
  record.streamId = kDefaultStreamId + static_cast<std::uint32_t>(stream);
  record.start = own.now_ns;
  record.end = own.now_ns += time_ns;
  std::size_t most = 0;
  if (own.buffer == nullptr) own.request(&own.buffer, &own.room, &most);
  std::memcpy(own.buffer + own.used, &record, sizeof record);
  if ((own.used += kRecordBytes) + kRecordBytes > own.room) flush();
}

template <class Work>
[[gnu::noinline]] int call(std::string_view name, const void* parameters, Work work, int result = 0,
                           const char* symbol = nullptr) {
  static std::once_flag once;
  std::call_once(once, start);
  Card& own = card();
  CUpti_CallbackId id = 0;
  while (kCalls[id] != name) ++id;
  CUpti_CallbackData data{};
  data.functionName = kCalls[id];
  data.functionParams = parameters;
  data.functionReturnValue = &result;
  data.symbolName = symbol;
  data.context = reinterpret_cast<CUcontext>(&own);
  {
    const std::lock_guard lock(own.mutex);
    data.correlationId = ++own.calls;
  }
  for (const auto site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    if (site == CUPTI_API_EXIT) work(data.correlationId);
    data.callbackSite = site;
    if (own.enabled.count(id) > 0) own.callback(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
  return result;
}

int plain_call(std::string_view name, int result = 0) {
  const std::uint64_t handles[2]{1, 1};
  return call(
      name, handles, [](std::uint32_t) {}, result);
}

int copy(std::string_view name, CUpti_ActivityMemcpyKind direction, long bytes, int stream) {
  CUpti_ActivityMemcpy5 record{};
  record.kind = CUPTI_ACTIVITY_KIND_MEMCPY;
  record.copyKind = static_cast<std::uint8_t>(direction);
  record.bytes = static_cast<std::uint64_t>(bytes);
  if (direction == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH)
    record.dstKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
  return call(name, &record, [&](std::uint32_t id) { add(record, id, stream, 1000); });
}

}  // namespace

int gpu_launch(const char* kernel, int microseconds, int block, int local_bytes, int stream) {
  Card& own = card();
  own.mutex.lock();
  FakeKernel& function =
      own.kernels.try_emplace({kernel, local_bytes}, FakeKernel{kernel, local_bytes}).first->second;
  own.mutex.unlock();
  cuLaunchKernel_params parameters{};
  parameters.f = reinterpret_cast<CUfunction>(&function);
  CUpti_ActivityKernel9 record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = function.name.c_str();
  record.gridX = record.gridY = record.gridZ = record.blockY = record.blockZ = 1;
  record.blockX = block;
  record.end = 1000 * static_cast<std::uint64_t>(microseconds);
  const auto run = [&](std::uint32_t id) {
    own.is_capturing ? own.graph.push_back(record) : add(record, id, stream, record.end);
  };
  return call("cuLaunchKernel", &parameters, run, 0, record.name);
}

int gpu_upload(long bytes, int stream) {
  return copy("cuMemcpyHtoDAsync_v2", CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, bytes, stream);
}

int gpu_download(long bytes, int stream) {
  return copy("cuMemcpyDtoHAsync_v2", CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, bytes, stream);
}

int gpu_copy(long bytes, int stream) {
  return copy("cuMemcpyDtoDAsync_v2", CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, bytes, stream);
}

int gpu_fill(int stream) {
  CUpti_ActivityMemset4 record{};
  record.kind = CUPTI_ACTIVITY_KIND_MEMSET;
  return call("cuMemsetD8Async", &record, [&](std::uint32_t id) { add(record, id, stream, 1000); });
}

long gpu_allocate(long bytes) {
  static CUdeviceptr next = 1;
  CUdeviceptr address = 0;
  const cuMemAlloc_v2_params parameters{&address, static_cast<std::size_t>(bytes)};
  call("cuMemAlloc_v2", &parameters, [&](std::uint32_t) { address = next++ << 32; });
  return static_cast<long>(address);
}

int gpu_free(long address) {
  return call("cuMemFree_v2", &address, [](std::uint32_t) {});
}

int gpu_wait() { return plain_call("cuStreamSynchronize"); }
int gpu_query() { return plain_call("cuStreamQuery", CUDA_ERROR_NOT_READY); }

int gpu_begin_capture() {
  card().is_capturing = true;
  card().graph.clear();
  return plain_call("cuStreamBeginCapture_v2");
}

int gpu_end_capture() {
  card().is_capturing = false;
  return plain_call("cuStreamEndCapture");
}

int gpu_launch_graph() {
  return call("cuGraphLaunch", &card(), [](std::uint32_t id) {
    for (CUpti_ActivityKernel9 node : card().graph) {
      node.graphId = 1;
      add(node, id, 1, node.end);
    }
  });
}

void gpu_take_buffers() {
  card().request = nullptr;
  card().complete = [](CUcontext, std::uint32_t, std::uint8_t*, std::size_t, std::size_t) {};
}

void gpu_drop_record() { ++card().dropped; }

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

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback,
                           void* /*data*/) {
  card().callback = callback;
  return std::getenv("STAND_IN_SANITIZER") == nullptr
             ? CUPTI_SUCCESS
             : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

CUptiResult cuptiEnableCallback(std::uint32_t /*on*/, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain /*domain*/, CUpti_CallbackId id) {
  return card().enabled.insert(id), CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t id,
                                 const char** name) {
  if (id >= std::size(kCalls)) return CUPTI_ERROR_INVALID_PARAMETER;
  return *name = kCalls[id], CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream /*stream*/,
                               std::uint8_t /*per_thread*/, std::uint32_t* id) {
  return *id = kDefaultStreamId, CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  card().request = request;
  card().complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind /*kind*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivityFlushAll(std::uint32_t /*flags*/) {
  const std::lock_guard lock(card().mutex);
  return flush(), CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t bytes,
                                       CUpti_Activity** record) {
  std::uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + kRecordBytes;
  if (next >= buffer + bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  return *record = reinterpret_cast<CUpti_Activity*>(next), CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* dropped) {
  *dropped = card().dropped;
  return card().dropped = 0, CUPTI_SUCCESS;
}
