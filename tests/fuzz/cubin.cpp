// No bytes make the reader of CUDA binaries leave them, and each kernel that it finds gets
// figures that cover its own.

#include "model/cubin.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "import/usage_tables.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  paceline::cubin_length(bytes);
  paceline::Module module{"sm_90", {}, paceline::read_cubin(bytes)};
  for (const auto& each : module.cubin.functions) module.usages.try_emplace(each.first);
  paceline::UsageTables tables;
  std::size_t kernels = 0;
  paceline::Usage own;
  for (const auto& [symbol, function] : module.cubin.functions) {
    if (bytes.find(symbol) == std::string_view::npos) std::abort();
    if (!function.is_kernel) continue;
    ++kernels;
    own.registers = std::max(own.registers, function.registers);
    own.stack_bytes = std::max(own.stack_bytes, function.frame_bytes);
  }
  if (paceline::add_kernels({module}, tables) != kernels) std::abort();
  const auto& found = tables["sm_90"].kernels;
  for (double paceline::Usage::*figure :
       {&paceline::Usage::registers, &paceline::Usage::stack_bytes}) {
    const auto covers = [&](const auto& each) { return each.second.*figure >= own.*figure; };
    if (kernels > 0 && std::none_of(found.begin(), found.end(), covers)) std::abort();
  }
  return 0;
}
