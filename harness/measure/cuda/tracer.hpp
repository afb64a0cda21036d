#pragma once

#include <cuda.h>

#include <string>

#include "measure/device.hpp"

namespace paceline::cuda {

/// A source of activity records and call counts. There is one in a process.
class Tracer {
 public:
  virtual ~Tracer() = default;

  virtual std::string version() = 0;
  virtual void watch_graphs() = 0;
  virtual void start(Records records) = 0;
  virtual Trace stop() = 0;
  virtual std::vector<MemoryEvent> take_memory_events() = 0;

  virtual void rehearse(const Device::Work& work) = 0;
  /// Throws if the work fails to launch a kernel, or launches one outside `context`.
  virtual DriverCalls count_calls(CUcontext context, CUdevice device, const Device::Work& work,
                                  bool with_sites) = 0;
  /// After a graph with a loop or a branch, CUPTI 12.4 and 12.6 lose records of plain graphs too.
  virtual bool is_blind_to_graphs() = 0;
  virtual void follow_resources(const Device::Work& work) = 0;
  /// A running count of launches, memsets and copies; nothing unless resources are being followed.
  virtual Number launch_count() = 0;
};

/// The tracer, or why there is none.
struct Tracing {
  Tracer* tracer = nullptr;
  std::string obstacle;
};

/// Attaches CUPTI. Call it once, before the first module is loaded or graph is instantiated.
Tracing attach_cupti();

}  // namespace paceline::cuda
