#include <fmt/core.h>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "baseline/names.hpp"
#include "baseline/store.hpp"
#include "judge/fitness.hpp"
#include "report/escape.hpp"
#include "run/build_tree.hpp"
#include "run/publish.hpp"

namespace paceline {
namespace {

std::vector<Measurement> run_probe() {
  constexpr std::size_t kProbes = 3;
  const Path probe = Path(os::own_executable()).parent_path() / "paceline-probe";
  std::vector<Measurement> processes;
  while (processes.size() < kProbes &&
         (processes.empty() || processes.back().status == Status::measured)) {
    const std::vector<Measurement> lines = parse_lines(os::output_of({probe}).value_or(""), probe);
    if (lines.empty())
      throw Error(probe.string() +
                  ": it is absent, crashed or hung. Build Paceline again, then run it by hand.");
    processes.push_back(lines.front());
  }
  return processes;
}

/// Every reference with canaries that the folders hold for a device.
Entry references_for(const std::string& device, const BaselinesOptions& where) {
  Entry known;
  if (device.empty()) return known;
  const std::string key = device_key(device, os::environment("PACELINE_VARIANT"));
  for (const Path& folder : baselines_folders(where)) {
    for (const Path& file : list_baselines(folder)) {
      if (file.parent_path() != key) continue;
      for (auto& each : load_baseline(folder / file).cases) {
        for (Reference& reference : each.second.references) {
          if (!each.second.setup.sustained && !reference.canaries_us[Canary::read].empty())
            known.references.push_back(std::move(reference));
        }
      }
    }
  }
  return known;
}

}  // namespace

int run_doctor(const BaselinesOptions& where) {
  const std::vector<Measurement> processes = run_probe();
  bool fit = true;
  for (const Observation& seen :
       examine(processes, references_for(processes.back().device.name, where))) {
    fit = fit && seen.health != Health::bad;
    print(fmt::format("{:<6} {:<16} {}\n", name_of(seen.health), seen.topic,
                      printable(seen.finding)));
    if (!seen.remedy.empty()) print(fmt::format("{:<23} {}\n", "", seen.remedy));
  }
  print(fit ? "This machine is fit to measure.\n" : "This machine is not fit to measure a GPU.\n");
  return fit ? exit_code::kPassed : exit_code::kUnfitMachine;
}

}  // namespace paceline
