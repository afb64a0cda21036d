// No bytes make the reader of CUDA binaries leave them.

#include "measure/cubin.hpp"

#include <cstdint>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  paceline::device_side_launchers({reinterpret_cast<const char*>(data), size});
  return 0;
}
