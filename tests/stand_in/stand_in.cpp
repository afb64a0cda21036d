// The work that a test can give the simulated GPU.

#include "stand_in.h"

#include <dlfcn.h>

#include <cstring>

#include "card.hpp"

using namespace stand_in;

namespace {

void inject() {
  const char* file = std::getenv("CUDA_INJECTION64_PATH");
  void* library = file == nullptr ? nullptr : ::dlopen(file, RTLD_NOW);
  if (library != nullptr) reinterpret_cast<int (*)()>(::dlsym(library, "InitializeInjection"))();
}

void start() {
  static std::once_flag once;
  std::call_once(once, inject);
}

template <class Record>
void add(Record record, std::uint32_t call, int stream, std::uint64_t time_ns) {
  static_assert(sizeof record <= kRecordBytes);
  Card& own = card();
  const std::lock_guard lock(own.mutex);
  record.correlationId = call;
  record.streamId = kDefaultStreamId + static_cast<std::uint32_t>(stream);
  record.start = own.now_ns;
  record.end = own.now_ns += time_ns;
  if (own.request == nullptr || !own.is_recording) return;
  std::size_t most = 0;
  if (own.buffer == nullptr) own.request(&own.buffer, &own.room, &most);
  std::memcpy(own.buffer + own.used, &record, sizeof record);
  if ((own.used += kRecordBytes) + kRecordBytes > own.room) flush();
}

template <class Work>
[[gnu::noinline]] int call(std::string_view name, const void* parameters, Work work, int result = 0,
                           const char* symbol = nullptr) {
  start();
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
    is_in_callback = true;
    if (own.reports_all || own.enabled.count(id) > 0)
      own.callback(own.subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    is_in_callback = false;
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

int launch(const FakeKernel& kernel, int microseconds, int block, int stream, void** values) {
  Card& own = card();
  own.mutex.lock();
  FakeKernel& function =
      own.kernels.try_emplace({kernel.name, kernel.local_bytes}, kernel).first->second;
  own.mutex.unlock();
  cuLaunchKernel_params parameters{};
  parameters.f = reinterpret_cast<CUfunction>(&function);
  parameters.kernelParams = values;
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

}  // namespace

int gpu_launch(const char* kernel, int microseconds, int block, int local_bytes, int stream) {
  return launch({kernel, local_bytes}, microseconds, block, stream, nullptr);
}

int gpu_launch_with(const char* kernel, long first, long second) {
  void* values[]{&first, &second};
  return launch({kernel, 0, std::size(values)}, 100, 256, 1, values);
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
  CUdeviceptr address = 0;
  const cuMemAlloc_v2_params parameters{&address, static_cast<std::size_t>(bytes)};
  call("cuMemAlloc_v2", &parameters, [&](std::uint32_t) {
    Card& own = card();
    const std::lock_guard lock(own.mutex);
    address = own.freed.empty() ? (own.blocks.size() + 1) << 32 : own.freed.back();
    if (!own.freed.empty()) own.freed.pop_back();
    own.blocks[address] = parameters.bytesize;
  });
  return static_cast<long>(address);
}

int gpu_free(long address) {
  return call("cuMemFree_v2", &address, [&](std::uint32_t) {
    const std::lock_guard lock(card().mutex);
    const auto start = static_cast<CUdeviceptr>(address);
    if (card().blocks.erase(start) > 0) card().freed.push_back(start);
  });
}

int gpu_unload() { return plain_call("cuModuleUnload"); }
int gpu_wait() { return plain_call("cuStreamSynchronize"); }
int gpu_query() { return plain_call("cuStreamQuery", CUDA_ERROR_NOT_READY); }

int gpu_wait_for_device() {
  start();
  Card& own = card();
  int result = 0;
  CUpti_CallbackData data{};
  data.functionName = "cudaDeviceSynchronize";
  data.functionReturnValue = &result;
  data.context = reinterpret_cast<CUcontext>(&own);
  for (const auto site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    if (site == CUPTI_API_EXIT && setting("STAND_IN_CUPTI", kNewestCupti) == kNewestCupti)
      plain_call("cuCtxSynchronize_v2");
    data.callbackSite = site;
    if (own.reports_runtime) {
      own.callback(own.subscriber, CUPTI_CB_DOMAIN_RUNTIME_API,
                   CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, &data);
    }
  }
  return result;
}

int gpu_begin_capture() {
  card().is_capturing = true;
  card().graph.clear();
  return plain_call("cuStreamBeginCapture_v2");
}

int gpu_end_capture() {
  card().is_capturing = false;
  return plain_call("cuStreamEndCapture");
}

int gpu_add_loop(int microseconds) {
  card().loop_us = microseconds;
  auto* executable = reinterpret_cast<CUgraphExec>(&card());
  const cuGraphInstantiateWithFlags_params parameters{&executable, nullptr, 0};
  return call("cuGraphInstantiateWithFlags", &parameters, [](std::uint32_t) {});
}

int gpu_launch_graph() {
  const cuGraphLaunch_params parameters{reinterpret_cast<CUgraphExec>(&card()), nullptr};
  return call("cuGraphLaunch", &parameters, [](std::uint32_t id) {
    for (CUpti_ActivityKernel9 node : card().graph) {
      node.graphId = 1;
      add(node, id, 1, node.end);
    }
    const auto loop_ns = 1000 * static_cast<std::uint64_t>(card().loop_us);
    if (loop_ns > 0 && setting("STAND_IN_CUPTI", kNewestCupti) >= kCupti12_8) {
      CUpti_ActivityKernel9 body = card().graph.back();
      body.graphId = 1;
      add(body, id, 1, loop_ns);
    } else {
      card().now_ns += loop_ns;
    }
  });
}

void gpu_unknown_work(int microseconds) {
  card().now_ns += 1000 * static_cast<std::uint64_t>(microseconds);
  card().unfinished_us += microseconds;
}

void gpu_take_buffers() {
  card().request = nullptr;
  card().complete = [](CUcontext, std::uint32_t, std::uint8_t*, std::size_t, std::size_t) {};
}

void gpu_drop_record() { ++card().dropped; }
