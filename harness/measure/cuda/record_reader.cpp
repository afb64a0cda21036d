#include "measure/cuda/record_reader.hpp"

#include <utility>

#include "model/cubin.hpp"

namespace paceline::cuda {
namespace {

using Kind = Activity::Kind;

template <class Record>
Activity activity_of(const Record& record, Kind kind, std::uint64_t bytes = 0) {
  return {{record.start, record.end}, kind, 0, bytes, 0, {}, record.streamId, 0,
          record.correlationId};
}

Kind kind_of_copy(std::uint8_t direction) {
  switch (direction) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return Kind::device_copy;
    default:
      return Kind::transfer;
  }
}

/// What decides how a launch's blocks are placed. Not `sharedMemoryExecuted`, which reads zero once
/// the process has made a graph.
Digest shape_of(const CUpti_ActivityKernel9& launch) {
  Digest shape =
      digest_of({launch.clusterX, launch.clusterY, launch.clusterZ, launch.registersPerThread});
  for (const auto size : {launch.gridX, launch.gridY, launch.gridZ, launch.blockX, launch.blockY,
                          launch.blockZ, launch.staticSharedMemory, launch.dynamicSharedMemory})
    shape = digest_of({shape, static_cast<std::uint64_t>(size)});
  return shape;
}

}  // namespace

std::vector<double> dimensions(double x, double y, double z) {
  std::vector<double> sizes{x, y, z};
  while (sizes.size() > 1 && sizes.back() == 1) sizes.pop_back();
  return sizes;
}

std::optional<Activity> read_activity(const CUpti_Activity& record) {
  std::optional<Activity> activity;
  if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ||
      record.kind == CUPTI_ACTIVITY_KIND_KERNEL) {
    const auto& kernel = as<CUpti_ActivityKernel9>(record);
    activity.emplace(activity_of(kernel, Kind::kernel)).shape = shape_of(kernel);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    const auto& memset = as<CUpti_ActivityMemset4>(record);
    activity.emplace(activity_of(memset, Kind::memset)).shape = digest_of({memset.bytes});
    if (memset.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED)
      activity->host = Activity::Host::pinned;
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    const auto& copy = as<CUpti_ActivityMemcpy5>(record);
    Activity::Host& host =
        activity.emplace(activity_of(copy, kind_of_copy(copy.copyKind), copy.bytes)).host;
    if (copy.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE) host = Activity::Host::pageable_source;
    if (copy.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE) host = Activity::Host::pageable_target;
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
    const auto& copy = as<CUpti_ActivityMemcpyPtoP4>(record);
    activity = activity_of(copy, Kind::device_copy, copy.bytes);
  }
  return activity;
}

void RecordReader::on_module(std::string_view cubin) {
  const Cubin module = read_cubin(cubin);
  const std::lock_guard lock(mutex_);
  for (const auto& [symbol, function] : module.functions) {
    if (function.launches_from_device) launchers_.insert(symbol);
    // A record names no module, so of two kernels with one symbol it could be either.
    Digest& known = code_.try_emplace(symbol, function.code).first->second;
    if (known != function.code) known = 0;
  }
}

void RecordReader::on_record(const CUpti_Activity& record) {
  const std::optional<Activity> activity = read_activity(record);
  if (!activity) return;
  const std::lock_guard lock(mutex_);
  Activity& added = trace_.activities.emplace_back(*activity);
  if (added.kind == Kind::kernel) add_kernel(as<CUpti_ActivityKernel9>(record), added);
}

void RecordReader::add_kernel(const CUpti_ActivityKernel9& record, Activity& launch) {
  const std::string_view symbol = symbol_of(record);
  if (symbol == "paceline_open" || symbol == "paceline_close") {
    launch = activity_of(record, symbol == "paceline_open" ? Kind::open : Kind::close);
    return;
  }
  auto index = kernel_indices_.find(symbol);
  if (index == kernel_indices_.end()) {
    index =
        kernel_indices_.emplace(symbol, static_cast<std::uint32_t>(trace_.kernels.size())).first;
    TracedKernel& kernel = trace_.kernels.emplace_back();
    kernel.launches_from_device = launchers_.count(index->first) > 0;
    kernel.facts.name = symbol;
    kernel.facts.grid = dimensions(record.gridX, record.gridY, record.gridZ);
    kernel.facts.block = dimensions(record.blockX, record.blockY, record.blockZ);
    kernel.facts.registers = static_cast<double>(record.registersPerThread);
    kernel.facts.shared_bytes = record.staticSharedMemory + record.dynamicSharedMemory;
    if (const auto code = code_.find(index->first); code != code_.end())
      kernel.facts.fingerprint[Part::code] = code->second;
  }
  launch.kernel = index->second;
  launch.threads = 1;
  for (const auto size :
       {record.gridX, record.gridY, record.gridZ, record.blockX, record.blockY, record.blockZ})
    launch.threads *= static_cast<std::uint64_t>(size);
}

void RecordReader::on_dropped(std::size_t count) {
  const std::lock_guard lock(mutex_);
  trace_.dropped += count;
}

Trace RecordReader::take() {
  const std::lock_guard lock(mutex_);
  kernel_indices_.clear();
  return std::exchange(trace_, {});
}

}  // namespace paceline::cuda
