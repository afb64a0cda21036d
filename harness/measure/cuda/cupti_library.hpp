#pragma once

// CUPTI, loaded at run time, so that its absence only means another timer.

#include <cupti.h>

#include <string>

#include "base/error.hpp"
#include "base/library.hpp"

/// Calls a CUPTI function by name, and throws if it fails.
#define PACELINE_CUPTI(name, ...) check_cupti(find_cupti<decltype(name)>(#name)(__VA_ARGS__))

namespace paceline::cuda {

inline std::string cupti_soname() { return "libcupti.so." + std::to_string(CUDA_VERSION / 1000); }

/// Throws if there is none.
const os::Library& cupti_library();

template <class Function>
Function* find_cupti(const char* name) {
  auto* function = cupti_library().find<Function>(name);
  if (function == nullptr) throw Error(std::string("the CUPTI library lacks ") + name);
  return function;
}

void check_cupti(CUptiResult result);

}  // namespace paceline::cuda
