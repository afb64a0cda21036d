#include <fmt/core.h>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "baseline/names.hpp"
#include "baseline/store.hpp"
#include "model/protocol.hpp"
#include "publish.hpp"
#include "report/doctor.hpp"
#include "report/escape.hpp"
#include "run/build_tree.hpp"
#include "verbs/options.hpp"

namespace paceline {
namespace {

Evidence run_probe(Cards& cards) {
  const Path probe = Path(os::own_executable()).parent_path() / "paceline-probe";
  Evidence evidence;
  while (evidence.processes.size() < kConfirmations && !evidence.absence) {
    const Output output = parse_lines(os::output_of({probe}).value_or(""), probe);
    if (output.lines.empty())
      throw Error(probe.string() +
                  ": it is absent, crashed or hung. Build Paceline again, then run it by hand.");
    cards.observe(all_of(output.lines));
    evidence.add(output.lines.front());
  }
  if (evidence.absence || !evidence.processes.front().counts_work) return evidence;
  const std::string counting = std::string(protocol::kWork) + "=1";
  const Output output = parse_lines(os::output_of({"env", counting, probe}).value_or(""), probe);
  JobEvidence own;
  const CaseKey key(evidence.processes.front().name, evidence.processes.front().device.name);
  own.cases[key] = std::move(evidence);
  own.add_work(output, {key});
  return own.cases[key];
}

/// Every reference with canaries that the folders hold for a device.
Case references_for(const std::string& device, const BaselinesOptions& where) {
  Case known;
  const std::string key = device_key(device, os::environment("PACELINE_VARIANT"));
  for (const Path& folder : where.folders()) {
    for (const Path& file : list_baselines(folder)) {
      if (file.parent_path() != key) continue;
      for (auto& each : load_baseline(folder / file).cases) {
        for (Reference& reference : each.second.references) {
          if (!each.second.setup.sustained && !reference.kind.canaries_us[Canary::read].empty())
            known.references.push_back(std::move(reference));
        }
      }
    }
  }
  return known;
}

}  // namespace

int run_doctor(const BaselinesOptions& where) {
  Cards cards;
  const Evidence probes = run_probe(cards);
  const Case known =
      probes.absence ? Case() : references_for(probes.processes.back().device.name, where);
  bool fit = true;
  for (const Observation& seen : examine(probes, cards.of(probes), known)) {
    fit = fit && seen.health != Health::bad;
    print(fmt::format("{:<6} {:<16} {}\n", name_of(seen.health), seen.topic,
                      printable(seen.finding)));
    if (!seen.remedy.empty()) print(fmt::format("{:<23} {}\n", "", seen.remedy));
  }
  print(fit ? "This machine is fit to measure.\n" : "This machine is not fit to measure a GPU.\n");
  return fit ? exit_code::kPassed : exit_code::kUnfitMachine;
}

}  // namespace paceline
