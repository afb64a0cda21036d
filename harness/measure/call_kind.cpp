#include "measure/call_kind.hpp"

#include <initializer_list>
#include <map>

#include "base/text.hpp"

namespace paceline {
namespace {

/// CUDA's manual says that an upload from pageable memory might wait for its stream. Driver 580
/// stages so many bytes at once, and waits for any more.
constexpr std::uint64_t kMostStagedBytes = 2 << 20;

using CallTable = std::map<std::string_view, CallFacts>;

// Which copies block is in "API synchronization behavior" of CUDA's manual. That cuMemFree may
// synchronize is on its own page. tests/gpu holds each wait against a real card.
CallTable make_call_table() {
  CallTable table;
  const auto add = [&](CallFacts facts, std::initializer_list<const char*> functions) {
    for (const char* function : functions) table[function] = facts;
  };
  using Kind = CallKind;
  constexpr Handling kReturns = Handling::returns;
  constexpr Handling kGivesBack = Handling::gives_back;
  constexpr bool kWaits = true;
  add({Kind::launch}, {"cuLaunchKernel", "cuLaunchKernelEx", "cuLaunchCooperativeKernel",
                       "cudaLaunchKernel", "cudaLaunchKernelExC", "cudaLaunchCooperativeKernel"});
  add({Kind::graph_launch}, {"cuGraphLaunch"});
  add({Kind::synchronization}, {"cuCtxSynchronize", "cuStreamSynchronize", "cuEventSynchronize"});
  add({Kind::query}, {"cuStreamQuery", "cuEventQuery"});
  add({Kind::blocking_copy}, {"cuMemcpy", "cuMemcpyDtoH", "cuMemcpyHtoD", "cuMemcpyAtoH",
                              "cuMemcpyHtoA", "cuMemcpy2D", "cuMemcpy2DUnaligned", "cuMemcpy3D"});
  add({Kind::capture}, {"cuStreamBeginCapture", "cuStreamBeginCaptureToGraph"});

  add({Kind::allocation, kReturns}, {"cuMemAlloc", "cuMemAllocPitch", "cuMemAllocManaged",
                                     "cuMemAllocAsync", "cuMemAllocFromPoolAsync"});
  add({Kind::other, Handling::takes}, {"cuMemMap"});
  add({Kind::other, kGivesBack, Resource::device, kWaits}, {"cuMemFree"});
  add({Kind::other, kGivesBack}, {"cuMemFreeAsync", "cuMemUnmap"});

  add({Kind::allocation, kReturns, Resource::pinned}, {"cuMemAllocHost", "cuMemHostAlloc"});
  add({Kind::allocation, Handling::takes, Resource::pinned}, {"cuMemHostRegister"});
  add({Kind::other, kGivesBack, Resource::pinned, kWaits},
      {"cuMemFreeHost", "cuMemHostUnregister"});

  add({Kind::other, kReturns, Resource::stream},
      {"cuStreamCreate", "cuStreamCreateWithPriority", "cuGreenCtxStreamCreate"});
  add({Kind::other, kGivesBack, Resource::stream}, {"cuStreamDestroy"});
  add({Kind::other, kReturns, Resource::event}, {"cuEventCreate"});
  add({Kind::other, kGivesBack, Resource::event}, {"cuEventDestroy"});
  add({Kind::other, kReturns, Resource::graph},
      {"cuGraphCreate", "cuGraphClone", "cuStreamEndCapture", "cuGraphInstantiate",
       "cuGraphInstantiateWithFlags", "cuGraphInstantiateWithParams"});
  add({Kind::other, kGivesBack, Resource::graph}, {"cuGraphDestroy", "cuGraphExecDestroy"});

  add({Kind::allocation, kReturns, Resource::object},
      {"cuMemCreate", "cuArrayCreate", "cuArray3DCreate", "cuMipmappedArrayCreate"});
  add({Kind::other, kReturns, Resource::object},
      {"cuTexObjectCreate", "cuSurfObjectCreate", "cuMemPoolCreate", "cuModuleLoad",
       "cuModuleLoadData", "cuModuleLoadDataEx", "cuModuleLoadFatBinary", "cuLibraryLoadData",
       "cuLibraryLoadFromFile"});
  add({Kind::other, kGivesBack, Resource::object},
      {"cuMemRelease", "cuTexObjectDestroy", "cuSurfObjectDestroy"});
  add({Kind::other, kGivesBack, Resource::object, kWaits},
      {"cuArrayDestroy", "cuMipmappedArrayDestroy"});
  add({Kind::unload, kGivesBack, Resource::object}, {"cuMemPoolDestroy"});
  add({Kind::unload, kGivesBack, Resource::object, kWaits}, {"cuModuleUnload", "cuLibraryUnload"});
  return table;
}

}  // namespace

bool is_wait(const CallFacts& facts, const Activity* record) {
  using Host = Activity::Host;
  const Host host = record == nullptr ? Host::none : record->host;
  switch (facts.kind) {
    case CallKind::synchronization:
      return true;
    case CallKind::blocking_copy:  // One within the host has no record.
      return record == nullptr || record->kind == Activity::Kind::transfer;
    case CallKind::copy:
      return host == Host::pageable_target ||
             (host == Host::pageable_source && record->bytes > kMostStagedBytes);
    case CallKind::blocking_memset:
      return host == Host::pinned;
    default:
      return facts.waits;
  }
}

bool Polling::starts_loop(CallKind kind, std::optional<std::uint64_t> pending) {
  // An allocator asks about a pending event now and then. So many times in a row is a loop.
  constexpr std::size_t kQueriesOfLoop = 8;
  if (kind != CallKind::query) {
    queries_.clear();
    is_in_loop_ = false;
  }
  if (!pending || is_in_loop_) return false;
  is_in_loop_ = ++queries_[*pending] == kQueriesOfLoop;
  return is_in_loop_;
}

std::string_view plain_call_name(std::string_view function) {
  function.remove_prefix(std::min(function.find_first_not_of('_'), function.size()));
  return function.substr(0, function.find('_'));
}

CallFacts facts_of_call(std::string_view function) {
  static const auto* const table = new CallTable(make_call_table());  // CUPTI calls back at exit.
  const std::string_view name = plain_call_name(function);
  if (const auto facts = table->find(name); facts != table->end()) return facts->second;
  if (starts_with(name, "cuMemcpy")) return {CallKind::copy};
  if (!starts_with(name, "cuMemset")) return {};
  return {ends_with(name, "Async") ? CallKind::memset : CallKind::blocking_memset};
}

}  // namespace paceline
