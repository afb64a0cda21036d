#pragma once

// Which kernels of a call have a time of their own to gate.

#include "model/measurement.hpp"

namespace paceline {

struct KernelTime {
  std::string key;
  Kernel kernel;
  bool is_alone = false;   ///< Nothing ran beside it, so that its time is its own.
  bool has_gauge = false;  ///< It is alone, and the call's `gpu` time is not just its own.
};

std::string kernel_key(const std::string& name);

std::vector<KernelTime> kernel_times(const Measurement& process);

}  // namespace paceline
