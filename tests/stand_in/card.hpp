#pragma once

// The state of the simulated GPU. Its clock moves only by the work that it is given.

#include <cupti.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace stand_in {

constexpr std::uint32_t kDefaultStreamId = 7;
constexpr std::size_t kRecordBytes = 256;
constexpr int kCupti12_8 = 26;
constexpr int kNewestCupti = 130001;

struct FakeKernel {
  std::string name;
  int local_bytes;
  std::size_t parameters = 0;  ///< Each has eight bytes.
};

struct Card {
  std::recursive_mutex mutex;
  CUpti_CallbackFunc callback = nullptr;
  void* subscriber = nullptr;
  std::set<CUpti_CallbackId> enabled;
  bool reports_all = false;
  bool reports_runtime = false;
  bool is_recording = false;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::uint8_t* buffer = nullptr;
  std::size_t room = 0;
  std::size_t used = 0;
  std::size_t dropped = 0;
  std::uint32_t calls = 0;
  std::uint64_t now_ns = 1;
  std::map<std::pair<std::string, int>, FakeKernel> kernels;
  std::map<CUdeviceptr, std::size_t> blocks;  ///< The bytes of each allocation.
  std::vector<CUdeviceptr> freed;
  bool is_capturing = false;
  std::vector<CUpti_ActivityKernel9> graph;
  int loop_us = 0;  ///< Of the graph's conditional node.
  int unfinished_us = 0;
};

inline Card& card() {
  static Card& one = *new Card;  // The tracer calls at exit.
  return one;
}

inline int setting(const char* variable, int usual) {
  const char* text = std::getenv(variable);
  return text == nullptr ? usual : static_cast<int>(std::strtol(text, nullptr, 10));
}

inline thread_local bool is_in_callback = false;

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
                               "cuGraphLaunch",
                               "cuGraphInstantiateWithFlags",
                               "cuCtxSynchronize_v2",
                               "cuModuleUnload"};

/// Hands the buffer of records over.
void flush();

}  // namespace stand_in
