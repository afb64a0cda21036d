#include "judge/kind.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/statistics.hpp"
#include "judge/machine.hpp"
#include "judge/thresholds.hpp"

namespace paceline {
namespace {

/// Whatever disturbs a canary slows it, so those near the fastest are the quiet ones.
void keep_quiet(std::vector<double>& times_us, Canary canary) {
  double share = kQuietShare;
  for (const CanaryGap& gap : kKindGaps) {
    if (gap.canary == canary) share = std::max(share, 2 * gap.share);
  }
  const double most_us = *std::min_element(times_us.begin(), times_us.end()) * (1 + share);
  times_us.erase(
      std::remove_if(times_us.begin(), times_us.end(), [&](double us) { return us > most_us; }),
      times_us.end());
}

/// The range of the values, less one at each end if there are enough.
std::pair<double, double> usual_range(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const std::size_t skip = values.size() >= kQuorum ? 1 : 0;
  return {values[skip], values[values.size() - 1 - skip]};
}

bool lie_apart(const std::vector<double>& known, const std::vector<double>& now, double gap) {
  const auto [known_low, known_high] = usual_range(known);
  const auto [low, high] = usual_range(now);
  return std::max(low - known_high, known_low - high) >
         std::max(gap * median(known), known_high - known_low) / 2;
}

}  // namespace

bool Card::observe(const Canaries& canaries_us) {
  const CanaryTimes before = canaries_us_;
  for (const Canary canary : every<Canary>()) {
    if (!canaries_us[canary]) continue;
    std::vector<double>& times_us = canaries_us_[canary];
    times_us.push_back(*canaries_us[canary]);
    keep_quiet(times_us, canary);
    times_us.resize(std::min(times_us.size(), kProcesses));
  }
  return canaries_us_.values != before.values;
}

Canaries quiet_canaries(const Processes& lines) {
  CanaryTimes times;
  for (const Measurement* line : lines) {
    const Machine machine = assess(*line, {});
    if (machine.has(is_host_case(line->samples_us) ? Cause::busy_host : Cause::shared_gpu))
      continue;
    for (const Canary canary : every<Canary>()) {
      const Number& time_us = line->canaries_us[canary];
      if (time_us && !is_of_moment(canary)) times[canary].push_back(*time_us);
    }
  }
  for (const Canary canary : every<Canary>()) {
    if (!times[canary].empty()) keep_quiet(times[canary], canary);
  }
  return medians_of(times);
}

KindMatch match_kind(const CanaryTimes& known, const CanaryTimes& now) {
  KindMatch match;
  bool is_plain = false;
  for (const auto& [canary, gap] : kKindGaps) {
    if (known[canary].empty() || now[canary].empty()) continue;
    const double ratio = median(now[canary]) / median(known[canary]);
    const double gaps = std::abs(std::log(ratio)) / gap;
    match.distance += gaps * gaps;
    if (gaps >= 1 && lie_apart(known[canary], now[canary], gap)) {
      match.canary_ratios[canary] = ratio;
      match.familiar = false;
    }
    const std::size_t seen = now[canary].size();
    is_plain = is_plain || (gaps > kDoubtfulGap && seen >= kConfirmations && !match.familiar);
    match.doubtful = match.doubtful || (gaps > 1 / kDoubtfulGap && seen < kProcesses);
  }
  match.doubtful = match.doubtful && !is_plain;
  return match;
}

KindMatch match_kind(const Case& entry, const CanaryTimes& now) {
  KindMatch best;
  std::tuple<bool, double, Number> best_rank;
  for (std::size_t i = 0; i < entry.references.size(); ++i) {
    KindMatch match = match_kind(entry.references[i].kind.canaries_us, now);
    match.reference = i;
    // Where the canaries cannot tell, as on a shared card, the fastest reference is the safe one.
    const std::tuple rank{!match.familiar, match.distance, main_time_us(entry.references[i])};
    if (i == 0 || rank < best_rank) std::tie(best, best_rank) = std::pair(match, rank);
  }
  return best;
}

double slower_by(const Canaries& ratios) {
  double share = 0;
  for (const Number& ratio : ratios.values) share = std::max(share, ratio.value_or(1) - 1);
  return share;
}

double faster_by(const Canaries& ratios) {
  double share = 0;
  for (const Number& ratio : ratios.values) share = std::max(share, 1 / ratio.value_or(1) - 1);
  return share;
}

double kind_factor(double share) {
  return 1 +
         std::max(share, std::clamp(kKindAmplification * share, kLeastKindReach, kMostKindReach));
}

}  // namespace paceline
