#include "judge/fitness.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/machine.hpp"
#include "judge/reference.hpp"

namespace paceline {
namespace {

template <class Get>
const Measurement& with_most(const std::vector<Measurement>& processes, Get get) {
  return *std::max_element(
      processes.begin(), processes.end(),
      [&](const Measurement& a, const Measurement& b) { return get(a) < get(b); });
}

Observation examine_timer(const Measurement& probe) {
  if (probe.setup.timer == "cupti")
    return {
        "timer", Health::good, "CUPTI, in ticks of " + format_time(probe.tick_us.value_or(0)), {}};
  return {"timer", Health::bad, "CUDA events, because " + probe.timer_note,
          "Fix that: no baseline that CUPTI timed is compared with events."};
}

Observation examine_neighbours(const std::vector<Measurement>& processes) {
  const Measurement& worst =
      with_most(processes, [](const Measurement& each) { return each.longest_pause_us; });
  if (const std::string sharing = gpu_sharing(worst); !sharing.empty()) {
    return {"other processes", Health::bad, sharing,
            "Find it with nvidia-smi and stop it, or pick a free GPU with CUDA_VISIBLE_DEVICES."};
  }
  const double idle = worst.device.other_processes.value_or(0);
  if (idle == 0) return {"other processes", Health::good, "none held the GPU", {}};
  return {"other processes", Health::warning, format_number(idle, 1) + " on the GPU, idle for now",
          "Cases are inconclusive while one works."};
}

Observation examine_clock(const std::vector<Measurement>& processes, const Number& usual_mhz) {
  const Measurement& worst =
      with_most(processes, [](const Measurement& each) { return -each.sm_mhz.value_or(0); });
  if (const std::string drop = clock_drop(worst, usual_mhz); !drop.empty()) {
    return {"clock", Health::bad, drop,
            "Check cooling, power limit and locked clocks with `nvidia-smi -q -d PERFORMANCE`. If "
            "this clock is meant, run `update --refresh`."};
  }
  const std::string finding = format_number(worst.sm_mhz.value_or(0)) + " MHz, of " +
                              format_number(worst.device.nominal_mhz.value_or(0)) + " at most";
  if (worst.unsteady)
    return {"clock", Health::warning, finding + ", and it never settled",
            "Let the card cool, or have its administrator lock the clock."};
  return {"clock", Health::good, finding, {}};
}

Observation examine_host(const std::vector<Measurement>& processes) {
  const Measurement& worst =
      with_most(processes, [](const Measurement& each) { return each.cpu_wait_percent; });
  const std::string load = host_disturbance(worst);
  if (!load.empty())
    return {"host", Health::warning, load,
            "GPU times hold, but wall times are not judged and nothing is recorded. Stop the other "
            "work."};
  return {"host",
          Health::good,
          "a launch takes " + format_time(worst.canaries_us[Canary::launch].value_or(0)),
          {}};
}

Observation examine_canaries(const Entry& known, const std::optional<Kinship>& kinship) {
  if (!kinship)
    return {"canaries", Health::warning, "no baseline for this device to hold them against",
            "Record one with `paceline update`, or name the folder with --baselines."};
  if (kinship->familiar)
    return {"canaries",
            Health::good,
            "as on a card that recorded the baselines, on " +
                known.references[kinship->reference].origin.date,
            {}};
  if (kinship->slower_by > kSlowestKind) {
    return {"canaries", Health::bad, "far slower than the baselines': " + kinship->difference,
            "Look for a neighbour under MPS or MIG, or use another card."};
  }
  return {"canaries", Health::warning,
          "a kind of card that the baselines have not met: " + kinship->difference,
          "Run `paceline update` here. Until then a small slowdown is inconclusive."};
}

}  // namespace

std::vector<Observation> examine(const std::vector<Measurement>& processes, const Entry& known) {
  const Measurement& probe = processes.back();
  if (probe.status != Status::measured)
    return {{"GPU", Health::bad, probe.reason,
             "Only HOST suites can run here. Check nvidia-smi and CUDA_VISIBLE_DEVICES."}};

  Processes all;
  for (const Measurement& process : processes) all.push_back(&process);
  std::optional<Kinship> kinship;
  if (!known.references.empty()) kinship = find_kin(known, canaries_of(all));
  return {
      {"GPU",
       Health::good,
       probe.device.name + ", driver " + probe.software.driver + ", CUDA " + probe.software.toolkit,
       {}},
      examine_timer(probe),
      examine_neighbours(processes),
      probe.device.display
          ? Observation{"display", Health::warning, "this GPU drives one, which interrupts kernels",
                        "Record baselines and guard releases on a GPU without one."}
          : Observation{"display", Health::good, "none", {}},
      probe.device.mps
          ? Observation{"MPS", Health::warning,
                        "on: a neighbour causes no pause, and only the canaries show it",
                        "Turn MPS off for perf tests."}
          : Observation{"MPS", Health::good, "off", {}},
      examine_clock(processes, kinship ? known.references[kinship->reference].sm_mhz : Number()),
      examine_host(processes),
      examine_canaries(known, kinship),
  };
}

}  // namespace paceline
