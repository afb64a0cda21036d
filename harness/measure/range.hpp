#pragma once

#ifdef PACELINE_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace paceline {

/// An NVTX range for as long as the object lives; nothing where the toolkit has no NVTX.
class Range {
 public:
#ifdef PACELINE_HAS_NVTX
  explicit Range(const char* name) { nvtxRangePushA(name); }
  ~Range() { nvtxRangePop(); }
#else
  explicit Range(const char* /*name*/) {}
#endif
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
};

}  // namespace paceline
