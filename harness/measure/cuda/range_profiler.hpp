#pragma once

#include <cuda.h>

#include <memory>

#include "measure/device.hpp"

namespace paceline::cuda {

/// CUPTI's range profiler, on one context. It stays enabled, which saves 170 ms a case, so the
/// process can time nothing any more. Throws `Error` if CUPTI lacks it or the driver refuses.
std::unique_ptr<Profiler> start_range_profiler(CUcontext context, CUdevice device);

}  // namespace paceline::cuda
