#include "judge/metric.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "judge/code.hpp"
#include "judge/overlap.hpp"

namespace paceline {
namespace {

/// One process, held against its band.
struct Placing {
  std::size_t process;
  Machine machine;
  Band band;
  double time_us;
  double excusable_us;
  Standing standing;
  Proof proof;
};

template <class Keep>
std::vector<Placing> those(const std::vector<Placing>& placings, Keep keep) {
  std::vector<Placing> kept;
  std::copy_if(placings.begin(), placings.end(), std::back_inserter(kept), keep);
  return kept;
}

/// Twice as slow, a case can land on its own slow mode. Then its fast mode has vanished.
bool fast_mode_vanished(const std::vector<Placing>& undisturbed) {
  return undisturbed.size() >= kProcesses &&
         std::all_of(undisturbed.begin(), undisturbed.end(), [](const Placing& each) {
           return each.time_us >
                  kVanishedMode * each.band.fast_limit_us + each.excusable_us - each.band.limit_us;
         });
}

bool kind_explains(const Placing& placing, double time_us) {
  const std::vector<Effect>& effects = placing.machine.effects;
  return std::any_of(effects.begin(), effects.end(), [&](const Effect& effect) {
    return effect.cause >= Cause::other_kind &&
           time_us <= excusable_us(placing.band, effect.factors);
  });
}

/// The proof of a process that bears the verdict out.
Proof proof_of(const Finding& finding, const std::vector<Placing>& shown) {
  for (const Placing& each : shown) {
    Verdict own = each.standing == Standing::excused ? Verdict::inconclusive : Verdict::regressed;
    if (each.proof == Proof::same_code) own = Verdict::pass;
    const bool is_needed = own != Verdict::pass || finding.now > finding.limit;
    if (each.proof != Proof::none && own == finding.verdict && is_needed) return each.proof;
  }
  return Proof::none;
}

/// `shown` are the processes that the finding speaks of.
Finding finding_of(Metric metric, Verdict verdict, const std::vector<Placing>& shown,
                   const std::vector<Mode>& modes) {
  const double now_us = median_of(shown, &Placing::time_us);
  Finding finding{key_of(metric), verdict, now_us};
  finding.baseline = std::min_element(modes.begin(), modes.end(), [&](auto& a, auto& b) {
                       return std::abs(a.median_us - now_us) < std::abs(b.median_us - now_us);
                     })->median_us;
  finding.lower = median_of(shown, [](auto& each) { return each.band.lower_us; });
  finding.limit = median_of(shown, [](auto& each) { return each.band.limit_us; });
  finding.proof = proof_of(finding, shown);
  finding.kind_explains =
      finding.proof != Proof::none ||
      (std::isfinite(shown.front().excusable_us) && kind_explains(shown.front(), now_us));
  return finding;
}

/// Law 4, for a pass: the least slowdown that would have failed on this machine, with all that the
/// machine could excuse and all that it could hide.
void state_sensitivity(Metric metric, const std::vector<Placing>& undisturbed,
                       const std::vector<Mode>& modes, bool is_main, CaseResult& result) {
  // The slowest mode that comes often enough to confirm a slowdown; else the most frequent.
  const double usual_us =
      std::max_element(modes.rbegin(), modes.rend(), [](auto& a, auto& b) {
        return std::min(a.processes, kConfirmations) < std::min(b.processes, kConfirmations);
      })->median_us;
  if (undisturbed.empty() || usual_us <= 0) return;
  const double ratio = median_of(undisturbed, [&](const Placing& each) {
    return each.excusable_us / hastened_us(each.band, usual_us, each.machine.head_start);
  });
  const double percent = round_to_digits(100 * (ratio - 1), 3);
  if (is_main) {
    const Band& band = undisturbed.front().band;
    result.smallest_slowdown_percent = percent;
    result.too_noisy =
        band.limit_us / usual_us - 1 > std::max(kWidestUsefulBand, 2 * band.tolerance.share);
  } else if (metric == Metric::wall) {
    result.smallest_wall_slowdown_percent = percent;
  }
}

Decision judge_metric(Metric metric, const std::vector<Placing>& all,
                      const std::vector<Mode>& modes, bool is_main, Sequence sequence,
                      CaseResult& result) {
  const auto undisturbed = those(all, [](auto& each) { return std::isfinite(each.excusable_us); });
  const auto slow = those(all, [](auto& each) { return each.standing > Standing::excused; });
  std::vector<Standing> standings(all.size());
  std::transform(all.begin(), all.end(), standings.begin(),
                 [](auto& each) { return each.standing; });
  // Gaps in the time of a few small copies are the host's noise, and no reason to run more.
  Decision decision = decide(standings, is_main && modes.size() > 1, sequence);
  if (!slow.empty() && fast_mode_vanished(undisturbed)) decision = {Verdict::regressed};

  const auto& shown =
      decision.verdict == Verdict::regressed ? slow : (undisturbed.empty() ? all : undisturbed);
  Finding finding = finding_of(metric, decision.verdict, shown, modes);
  finding.slow_processes = static_cast<double>(slow.size());
  const auto excused = std::find_if(all.begin(), all.end(), [&](const Placing& each) {
    return each.standing == Standing::excused || each.proof == Proof::same_code ||
           undisturbed.empty();
  });
  if (excused != all.end()) finding.excuses = excuses_for(excused->band, excused->machine);
  state_sensitivity(metric, undisturbed, modes, is_main, result);

  if (result.findings.empty() || decision.verdict < result.findings.front().verdict) {
    result.witnesses.clear();
    for (const Placing& each : shown) result.witnesses.push_back(each.process);
  }
  result.add(std::move(finding));
  return decision;
}

}  // namespace

Decision judge_metrics(const std::vector<Measurement>& processes,
                       const std::vector<Machine>& machines, const Reference& reference,
                       const Limits& bounds, const Policy& policy, CaseResult& result) {
  Decision worst;
  for (const Metric metric : every<Metric>()) {
    const bool is_measured = std::any_of(processes.begin(), processes.end(), [&](auto& process) {
      return !process.samples_us[metric].empty();
    });
    const std::vector<Mode> modes = modes_of(reference.values, key_of(metric));
    if (modes.empty() || (modes.front().processes == 0 && !is_measured)) continue;
    std::vector<Placing> placings;
    for (std::size_t i = 0; i < processes.size(); ++i) {
      const Band band =
          band_of(metric, processes[i], reference, modes, bounds, policy.tolerance_percent);
      const double time_us = median(processes[i].samples_us[metric]);
      // Witnesses can prove a slowdown, and no gain.
      const Machine machine = time_us < band.lower_us ? machines[i] : machines[i].for_medians();
      auto [standing, proof] = weigh(time_us, modes.back().median_us, band, machine,
                                     metric == Metric::gpu ? result.change : CodeChange());
      if (time_us > band.limit_us && has_lost_overlap(reference, processes[i])) {
        standing = standing_of(time_us, band, without_kind_or_host(machines[i]).for_medians());
        proof = Proof::none;
      }
      if (policy.is_strict && standing < Standing::excused &&
          may_hide_code(time_us, band, machines[i], result.change)) {
        standing = Standing::excused;
        proof = Proof::head_start;
      }
      placings.push_back(
          {i, machine, band, time_us, excusable_us(band, machine.slowdown), standing, proof});
    }
    const bool is_main = metric == main_metric(reference.values);
    worst =
        worse_of(worst, judge_metric(metric, placings, modes, is_main, policy.sequence, result));
  }
  return worst;
}

}  // namespace paceline
