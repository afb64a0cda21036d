#include "judge/kind.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/decision.hpp"

namespace paceline {
namespace {

/// The least difference in a canary that makes another kind of card, or of CPU. Reads are steady on
/// one card; arithmetic follows the clock, and copies the placement of their buffer.
/// The cost of a launch belongs to the host, and tells no kind.
constexpr std::array<std::pair<Canary, double>, 6> kKindGaps{{{Canary::arithmetic, 0.03},
                                                              {Canary::read, 0.007},
                                                              {Canary::random, 0.02},
                                                              {Canary::copy, 0.035},
                                                              {Canary::cpu, 0.15},
                                                              {Canary::memory, 0.30}}};

/// The range of the values, less one outlier at each end if there are enough.
std::pair<double, double> usual_range(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const std::size_t skip = values.size() >= 5 ? 1 : 0;
  return {values[skip], values[values.size() - 1 - skip]};
}

bool differs(const std::vector<double>& known, const std::vector<double>& now, double gap) {
  if (std::abs(std::log(median(now) / median(known))) < gap) return false;
  const auto [known_low, known_high] = usual_range(known);
  const auto [low, high] = usual_range(now);
  const double apart = std::max(low - known_high, known_low - high);
  return apart > std::max(gap * median(known), known_high - known_low) / 2;
}

double distance(const CanaryTimes& known, const CanaryTimes& now) {
  double sum = 0;
  for (const auto& [canary, gap] : kKindGaps) {
    if (known[canary].empty() || now[canary].empty()) continue;
    sum += std::pow(std::log(median(now[canary]) / median(known[canary])) / gap, 2);
  }
  return sum;
}

Kinship compare(const CanaryTimes& known, const CanaryTimes& now) {
  Kinship kinship;
  std::vector<std::string> differences;
  for (const auto& [canary, gap] : kKindGaps) {
    if (known[canary].empty() || now[canary].empty()) continue;
    const double ratio = median(now[canary]) / median(known[canary]);
    kinship.doubtful = kinship.doubtful ||
                       (std::abs(std::log(ratio)) > 0.7 * gap && now[canary].size() < kProcesses);
    if (!differs(known[canary], now[canary], gap)) continue;
    kinship.slower_by = std::max(kinship.slower_by, ratio - 1);
    kinship.faster_by = std::max(kinship.faster_by, 1 / ratio - 1);
    differences.push_back(std::string(name_of(canary)) + " " + format_change(1, ratio));
  }
  kinship.familiar = differences.empty();
  kinship.doubtful = kinship.doubtful && kinship.familiar;
  kinship.difference = join(differences, ", ");
  return kinship;
}

}  // namespace

CanaryTimes canaries_of(const std::vector<const Measurement*>& processes) {
  CanaryTimes canaries;
  for (const Measurement* process : processes) {
    for (const Canary canary : every<Canary>()) {
      if (const Number& time = process->canaries_us[canary]) canaries[canary].push_back(*time);
    }
  }
  return canaries;
}

Kinship find_kin(const Entry& entry, const CanaryTimes& canaries) {
  Kinship best;
  double best_distance = 0;
  for (std::size_t i = 0; i < entry.references.size(); ++i) {
    const CanaryTimes& known = entry.references[i].canaries_us;
    Kinship kinship = compare(known, canaries);
    kinship.reference = i;
    const double away = distance(known, canaries);
    if (i == 0 || std::pair(!kinship.familiar, away) < std::pair(!best.familiar, best_distance)) {
      best = std::move(kinship);
      best_distance = away;
    }
  }
  return best;
}

}  // namespace paceline
