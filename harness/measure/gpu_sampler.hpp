#pragma once

#include "measure/device.hpp"

namespace paceline {

/// Warms a body up and samples it, with probes around the samples. Fills in all that is measured.
/// Most checks end with their first process. The others are thorough: they look longer for rare
/// slow calls, and name the sites of CUDA calls.
void sample_gpu(Device& device, const detail::Options& options, const detail::Calls& body,
                Measurement& measurement, bool is_thorough = false);

/// Runs a body twice, and nothing else that a profiler would show. If it is the `wanted`
/// case, the second call lies in the NVTX range `profile`.
void run_for_profiler(Device& device, const detail::Options& options, const detail::Calls& body,
                      bool wanted, Measurement& measurement);

}  // namespace paceline
