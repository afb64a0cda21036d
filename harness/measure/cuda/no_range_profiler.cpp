#include "base/error.hpp"
#include "measure/cuda/range_profiler.hpp"

namespace paceline::cuda {

std::unique_ptr<Profiler> start_range_profiler(CUcontext /*context*/, CUdevice /*device*/) {
  throw Error("Paceline was built without the range profiler of CUPTI 12.6 or later");
}

}  // namespace paceline::cuda
