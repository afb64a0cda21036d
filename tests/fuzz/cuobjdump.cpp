// Whatever cuobjdump prints is refused, or gives kernels that pass by their own baseline.

#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "baseline/kernel_pairs.hpp"
#include "baseline/names.hpp"
#include "import/usage_tables.hpp"
#include "judge/usage.hpp"

using namespace paceline;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  DeviceCode code;
  try {
    code = parse_resource_usage({reinterpret_cast<const char*>(data), size}, "file");
  } catch (const Error&) {
    return 0;
  }
  for (Module& module : code.modules) {
    for (const auto& each : module.usages) module.cubin.functions[each.first].is_kernel = true;
  }
  UsageTables tables;
  add_kernels(code.modules, tables);
  for (const auto& [architecture, table] : tables) {
    if (Path(usage_path(architecture, "", "k")) != Path(architecture) / "k.json") std::abort();
    for (const auto& [from, to] : pair_usage(table.kernels, table.kernels, {})) {
      if (from != to) std::abort();
    }
    for (const auto& [name, usage] : table.kernels) {
      Measurement kernel;
      kernel.gauges = readings_of(usage);
      Reference reference;
      reference.kind.name = architecture;
      reference.values = values_of({&kernel});
      CaseResult result;
      if (judge_usage(reference, usage, result) != Verdict::pass) std::abort();
    }
  }
  return 0;
}
