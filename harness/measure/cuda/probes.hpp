#pragma once

#include <array>

#include "measure/cuda/driver.hpp"
#include "measure/device.hpp"

namespace paceline::cuda {

/// The fat binary of kernels.cu. The build generates this function.
std::string_view kernel_image();

/// Launches Paceline's own kernels in the current context. Each method waits for its work.
class Probes {
 public:
  explicit Probes(CUdevice device);

  CUstream stream() const { return stream_.get(); }
  void mark(Activity::Kind marker);
  void evict_cache();
  Probe probe(double duration_us);
  Per<Canary, Number> time_canaries();

 private:
  CUfunction function(const char* name) const;
  void launch(CUfunction kernel, unsigned blocks, unsigned threads, void** arguments);
  void launch_on_scratch(CUfunction kernel, std::size_t amount);
  double time_launches_us();

  unsigned blocks_;
  std::size_t l2_bytes_;
  Buffer scratch_;
  Buffer result_;
  Owned<CUmodule> module_;
  Owned<CUstream> stream_;
  std::array<Owned<CUevent>, 29> events_;
  CUfunction open_ = nullptr;
  CUfunction close_ = nullptr;
};

}  // namespace paceline::cuda
