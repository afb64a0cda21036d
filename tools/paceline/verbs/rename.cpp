#include <fmt/core.h>

#include "base/error.hpp"
#include "publish.hpp"
#include "report/escape.hpp"
#include "verbs/options.hpp"

namespace paceline {

int run_rename(const BaselinesOptions& where, const Renaming& renaming) {
  const std::vector<Renamed> renamed = rename_cases(where.folders(), renaming);
  if (renamed.empty()) {
    throw Error("No baseline has " + renaming.from +
                ". Give it as <suite>.<case>, and the folder with --baselines.");
  }
  for (const auto& [device, from, to, earlier] : renamed)
    print(printable(
              fmt::format("{}: {} -> {}{}", device, from, to, earlier ? " (done before)" : "")) +
          "\n");
  return exit_code::kPassed;
}

}  // namespace paceline
