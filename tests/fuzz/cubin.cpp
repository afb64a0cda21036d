// No bytes make the reader of CUDA binaries leave them.

#include "measure/cubin.hpp"

#include <cstdint>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  paceline::device_side_launchers(bytes);
  paceline::code_digests(bytes);
  return 0;
}
