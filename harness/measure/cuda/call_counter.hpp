#pragma once

#include <cupti.h>

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "measure/device.hpp"

namespace paceline::cuda {

/// Counts the CUDA calls that CUPTI's callbacks report, from any thread.
class CallCounter {
 public:
  void begin(CUcontext context, bool with_sites);
  void on_call(CUpti_CallbackDomain domain, const CUpti_CallbackData& call);

  std::vector<MemoryEvent> take_memory_events();

  /// All the launches, memsets and copies that it has been told of.
  double launch_count() const { return static_cast<double>(launches_); }

  /// Throws if a launch failed, or went to another context.
  DriverCalls finish(CUdevice device);

 private:
  /// Returns the handle or the address that the call is about.
  std::uint64_t note_resource(const CallFacts& facts, const CUpti_CallbackData& call);
  void note_launch(CUpti_CallbackDomain domain, CallKind kind, const CUpti_CallbackData& call);
  bool wants_site(CallKind kind);

  std::atomic<std::uint64_t> launches_ = 0;
  std::mutex mutex_;
  CUcontext context_ = nullptr;  ///< Null unless calls are being counted.
  std::thread::id thread_;
  std::map<CallKind, std::size_t> sites_;  ///< How many calls of each kind it has located.
  bool with_sites_ = false;
  int captures_into_graphs_ = 0;
  DriverCalls calls_;
  std::vector<MemoryEvent> memory_;
  std::set<CUmemoryPool> pools_;  ///< Null stands for the device's current one.
  std::map<CUfunction, std::string> launched_;
  bool captured_ = false;
  std::string fault_;
};

}  // namespace paceline::cuda
