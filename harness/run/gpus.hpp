#pragma once

// Which GPU a command gets. The tool uses no CUDA, so what it must know comes from nvidia-smi.

#include <optional>
#include <string>
#include <vector>

#include "run/suite.hpp"

namespace paceline {

struct Gpu {
  std::string index;
  std::string uuid;
  std::string name;
};

/// The GPUs that a CUDA_VISIBLE_DEVICES value leaves, in its order. Empty without a driver.
std::vector<Gpu> visible_gpus(const std::string& visible_devices);

/// Narrows CUDA_VISIBLE_DEVICES to the GPU that CTest's resource spec gave this entry, if any.
void take_ctest_gpu(Suite& suite);

/// Waits until no other Paceline on this machine uses the suite's GPU, or the CPU for a host suite.
std::optional<os::Lock> reserve_device(const Suite& suite);

}  // namespace paceline
