#include "judge/witnesses.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "judge/judge.hpp"

namespace paceline {
namespace {

/// A loaded suite may have thousands, and each process of each is held against them.
constexpr std::size_t kMostWitnesses = 200;

const std::vector<double>& calls_of(const Measurement& process) {
  const Times& times = process.samples_us;
  return times[times[Metric::wall].empty() ? main_metric(times) : Metric::wall];
}

/// An update may have taken a loaded CPU for a slower kind, beside which it shows no load.
const Reference& quiet_reference(const Measurement& process, const Case& entry,
                                 const CanaryTimes& card_us) {
  if (!is_host_case(process.samples_us))
    return entry.references[match_kind(entry, card_us).reference];
  return *std::min_element(entry.references.begin(), entry.references.end(), [](auto& a, auto& b) {
    return median(a.canaries_us[Canary::cpu]) < median(b.canaries_us[Canary::cpu]);
  });
}

bool bore_as_much(const HostLoad& witness, const HostLoad& load) {
  const bool is_long_enough = load.wait_percent == 0 || load.call_us <= kTurnOnCoreUs ||
                              witness.call_us >= kWitnessLoadShare * load.call_us;
  return witness.is_of_host_case == load.is_of_host_case && is_long_enough &&
         witness.wait_percent >= kWitnessLoadShare * load.wait_percent &&
         witness.slowdown - 1 >= kWitnessLoadShare * (load.slowdown - 1);
}

}  // namespace

double known_call_us(const Reference& reference) {
  const Limits known = limits(reference);
  return known.typical(known.has(kWall) ? kWall : key_of(main_metric(reference.values)));
}

void Witnesses::add(const std::string& suite, const Measurement& process, const Case& entry,
                    const CanaryTimes& card_us) {
  const std::pair key(suite, process.name);
  if (!has_times(process) || (cases_.size() >= kMostWitnesses && cases_.count(key) == 0)) return;
  const Reference& reference = quiet_reference(process, entry, card_us);
  const Machine machine = assess(process, expectation_from(reference, {}, {}, {}));
  if (machine.slowdown.host == 1 || std::isinf(machine.slowdown.gpu) ||
      find_mismatch(entry.setup, reference.values, process))
    return;
  const double call_us = machine.load.call_us;
  const Number overhead_us = read_gauge(process, kOverhead);
  const double was_us = overhead_us ? limits(reference).typical(kOverhead) : call_us;
  const double now_us = median(calls_of(process));
  // A gain could hide what the host took, and so could a call that is nearly all the GPU's.
  if (now_us < (1 - kUnharmedShare) * call_us || was_us < kLeastHostPart * call_us) return;
  const double most_us =
      was_us + std::max(kUnharmedShare * was_us, gauge_of(kGpu).tolerance.share * call_us);
  cases_[key].push_back({machine.load, overhead_us.value_or(now_us) <= most_us});
}

bool Witnesses::vouch_for(const Measurement& process, const HostLoad& load) const {
  if (process.leaks_unproven) return false;  // It must not be recorded.
  // A load that only this case feels, as in its other threads, still spares some of its calls.
  const std::vector<double>& calls_us = calls_of(process);
  if (calls_us.empty() || median(calls_us) > kVouchedSlowdown * quantile(calls_us, kQuickCalls))
    return false;
  std::size_t asked = 0;
  std::size_t unharmed = 0;
  for (const auto& [key, testimonies] : cases_) {
    std::size_t alike = 0;
    std::size_t kept = 0;
    for (const Testimony& each : testimonies) {
      if (!bore_as_much(each.load, load)) continue;
      ++alike;
      if (each.is_unharmed) ++kept;
    }
    if (alike == 0 || key.second == process.name) continue;
    ++asked;
    if (2 * kept > alike) ++unharmed;
  }
  return unharmed >= kFewestWitnesses &&
         static_cast<double>(unharmed) >= kLeastUnharmed * static_cast<double>(asked);
}

}  // namespace paceline
