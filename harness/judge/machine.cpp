#include "judge/machine.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/statistics.hpp"
#include "judge/thresholds.hpp"

namespace paceline {
namespace {

constexpr double kAny = std::numeric_limits<double>::infinity();

/// The one rule by which causes combine: their factors multiply.
Effect& add(Machine& machine, Cause cause, Factors factors, Number seen = {}, Number usual = {}) {
  machine.slowdown.gpu *= factors.gpu;
  machine.slowdown.host *= factors.host;
  machine.slowdown.bus *= factors.bus;
  return machine.effects.emplace_back(Effect{cause, factors, seen, usual, {}, {}});
}

/// One, if either is unknown.
double ratio_of(const Number& a, const Number& b) { return a > 0 && b > 0 ? *a / *b : 1; }

bool has_brief_pauses(const Measurement& process) {
  return process.paused_percent && *process.paused_percent <= kMostPausedPercent &&
         process.longest_pause_us <= kLongestBriefPauseUs;
}

void assess_pauses(Machine& machine, const Measurement& process, const Expectation& expected) {
  const double pause_us = process.longest_pause_us.value_or(0);
  if (pause_us <= kLongestFreePauseUs) return;
  if (!has_brief_pauses(process)) {
    add(machine, Cause::shared_gpu, {kAny, kAny}, pause_us);
    return;
  }
  // The sampler discards the calls that were interrupted, as long as most were not.
  const double wall_us = median(process.samples_us[Metric::wall]);
  const double pauses = wall_us * process.paused_percent.value_or(0) / 100 / pause_us;
  if (pauses > 0.5 && !expected.interrupted) {
    add(machine, Cause::interrupted, {1 + std::ceil(pauses) * pause_us / wall_us, 1},
        process.paused_percent);
  }
}

void assess_clock(Machine& machine, const Measurement& process, const Expectation& expected) {
  const bool in_bursts = !process.setup.sustained;  // Else the power limit is meant to set in.
  // A card that always throttles shows its best clock only while it idles.
  const Number usual_mhz =
      std::max(expected.sm_mhz, expected.throttled ? Number() : process.best_sm_mhz);
  if (in_bursts && ratio_of(process.sm_mhz, usual_mhz) < kLowestClock) {
    add(machine, Cause::clock_drop, {kAny, kAny}, process.sm_mhz, usual_mhz).throttle =
        process.throttle;
    machine.is_degraded = true;
    return;
  }
  // Under a power limit, a streaming kernel ran 23% slower with the clock only 3% down.
  if (in_bursts && !process.throttle.empty() && !expected.throttled)
    add(machine, Cause::throttled, {kAny, kAny}).throttle = process.throttle;

  const double by_clock = ratio_of(expected.sm_mhz, process.sm_mhz);
  double by_canary =
      ratio_of(expected.card_us[Canary::arithmetic], expected.canaries_us[Canary::arithmetic]);
  if (std::abs(by_canary - 1) <= kClockShift) by_canary = 1;
  if (by_clock > 1 + kClockNoise && by_clock * (1 + kClockNoise) >= by_canary) {
    add(machine, Cause::slow_clock, {std::max(by_clock, by_canary), 1}, process.sm_mhz,
        expected.sm_mhz);
  } else if (by_canary > 1) {
    add(machine, Cause::slow_clock, {by_canary, 1}).canary_ratios[Canary::arithmetic] = by_canary;
  }
  machine.is_degraded = by_canary > 1 || (in_bursts && by_clock > 1 + kClockShift);
  machine.head_start.gpu /= std::min({by_clock, by_canary, 1.0});
}

void assess_power(Machine& machine, const Measurement& process, const Expectation& expected) {
  // A card that may draw half the power can take twice as long.
  const double ratio = ratio_of(expected.power_limit_w, process.device.power_limit_w);
  if (ratio > 1) {
    add(machine, Cause::power_limit, {ratio, 1}, process.device.power_limit_w,
        expected.power_limit_w);
    machine.is_degraded = true;
  } else if (expected.throttled) {
    machine.head_start.gpu /= ratio;
  }
}

void assess_card(Machine& machine, const Measurement& process, const Expectation& expected) {
  const Canaries& ratios = expected.kind.canary_ratios;
  const bool on_host = is_host_case(process.samples_us);
  if (!expected.kind.familiar) {
    // Kinds also differ in ways that no canary shows, and that only the default tolerance covers.
    const double share =
        tolerance_percent_of(process, expected.tolerance_percent).value_or(100) / 100;
    const double unseen = std::max(1.0, (1 + gauge_of(kGpu).tolerance.share) / (1 + share));
    // Of a CPU, the host's canaries say as much for each process.
    add(machine, Cause::other_kind, {on_host ? 1 : unseen * kind_factor(slower_by(ratios)), 1})
        .canary_ratios = ratios;
    machine.head_start.gpu *= kind_factor(faster_by(ratios));
    machine.is_degraded = machine.is_degraded || (!on_host && slower_by(ratios) > kSlowestKind);
  } else if (const Number& factor = expected.kind_factor) {
    add(machine, Cause::unaccepted_kind, on_host ? Factors{1, *factor} : Factors{*factor, 1});
  }

  Canaries slowed;
  for (const Canary canary : {Canary::arithmetic, Canary::read, Canary::random, Canary::copy}) {
    const double ratio = ratio_of(process.canaries_us[canary], expected.card_us[canary]);
    if (ratio > 1 + (process.device.mps ? kQuietShare : kSlowestKind)) slowed[canary] = ratio;
  }
  if (slower_by(slowed) > 0) add(machine, Cause::neighbour, {kAny, kAny}).canary_ratios = slowed;
}

void assess_host(Machine& machine, const Measurement& process, const Expectation& expected) {
  const bool is_busy = process.cpu_wait_percent > kMostCpuWaitPercent;
  if (is_busy) add(machine, Cause::busy_host, {1, kAny}, process.cpu_wait_percent);
  Canaries slowed;
  double factor = 1;
  for (const auto& [canary, noise] : kHostNoise) {
    const double ratio = ratio_of(process.canaries_us[canary], expected.canaries_us[canary]);
    if (ratio > 1 + noise) {
      slowed[canary] = ratio;
      factor *= 1 + kHostAmplification * (ratio - 1);
    } else if (ratio < 1 / (1 + noise)) {
      machine.head_start.host = std::max(machine.head_start.host, 1 / ratio);
    }
  }
  const double bus = ratio_of(process.canaries_us[Canary::bus], expected.canaries_us[Canary::bus]);
  if (bus > 1 + kBusNoise) slowed[Canary::bus] = bus;
  if (bus < 1 / (1 + kBusNoise)) machine.head_start.bus = 1 / bus;
  if (slower_by(slowed) > 0)
    add(machine, Cause::slow_host, {1, factor, slowed[Canary::bus].value_or(1)}).canary_ratios =
        slowed;

  machine.load = {is_host_case(process.samples_us),
                  is_busy ? process.cpu_wait_percent.value_or(0) : 0, factor, expected.call_us};
  // The other cases may need little of what a canary has lost.
  const double most = std::max(
      {kVouchedSlowdown, slowed[Canary::memory].value_or(1), slowed[Canary::cpu].value_or(1)});
  if (expected.witnesses != nullptr && machine.slowdown.host > most &&
      std::isfinite(machine.slowdown.gpu) && expected.witnesses->vouch_for(process, machine.load))
    machine.vouched_slowdown = most;
}

}  // namespace

Expectation expectation_from(const Reference& reference, const KindMatch& kind, const Card& card,
                             const Number& tolerance_percent) {
  return {reference.values.number(kClock),
          reference.values.number(kPowerLimit),
          !reference.throttle.empty(),
          false,
          medians_of(reference.canaries_us),
          medians_of(card.canaries_us()),
          kind,
          reference.values.number(kKindFactor),
          tolerance_percent,
          known_call_us(reference)};
}

Expectation expectation_from(const Measurement& other, const Measurement& process) {
  Expectation expected;
  expected.sm_mhz = other.sm_mhz;
  expected.power_limit_w = other.device.power_limit_w;
  expected.throttled = !other.throttle.empty();
  expected.interrupted = has_brief_pauses(other);
  expected.canaries_us = other.canaries_us;
  expected.card_us = process.canaries_us;
  // One process's canaries are too noisy for the gaps between kinds.
  for (const Canary canary : {Canary::read, Canary::random, Canary::copy}) {
    const double ratio = ratio_of(process.canaries_us[canary], other.canaries_us[canary]);
    if (ratio <= 1 + kQuietShare) continue;
    expected.kind.familiar = false;
    expected.kind.canary_ratios[canary] = ratio;
  }
  return expected;
}

bool Machine::has(Cause cause) const {
  return std::any_of(effects.begin(), effects.end(),
                     [&](const Effect& effect) { return effect.cause == cause; });
}

bool Machine::is_disturbed() const { return std::isinf(slowdown.host); }

Machine Machine::for_medians() const {
  Machine machine = *this;
  if (!vouched_slowdown) return machine;
  machine.slowdown.host = *vouched_slowdown;
  for (Effect& effect : machine.effects)
    effect.factors.host = std::min(effect.factors.host, *vouched_slowdown);
  return machine;
}

Machine assess(const Measurement& process, const Expectation& expected) {
  Machine machine;
  assess_pauses(machine, process, expected);
  assess_clock(machine, process, expected);
  assess_power(machine, process, expected);
  assess_card(machine, process, expected);
  assess_host(machine, process, expected);
  return machine;
}

}  // namespace paceline
