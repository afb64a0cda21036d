#include "report/gauges.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "model/kernel_name.hpp"
#include "report/machine.hpp"

namespace paceline {
namespace {

constexpr std::size_t kMostGaugesNamed = 8;

std::string or_noun(const char* words, std::string_view key) {
  return words == nullptr ? noun_of(key) : words;
}

bool follows_from(const Finding& excess, const Finding& other) {
  const Gauge& gauge = gauge_of(excess.gauge);
  if (other.verdict > excess.verdict) return false;
  if (other.is_median())
    return is_of_whole_call(gauge) || (gauge.rule == Rule::kernel && other.gauge == kGpu);
  if (!other.is_excess() || other.gauge == excess.gauge) return false;
  if (excess.gauge == kWallTail) return other.gauge == kGpuTail;
  if (gauge.rule == Rule::rare) return gauge_of(other.gauge).rule == Rule::tail;
  if (is_of_whole_call(gauge))
    return other.gauge == kTransferBytes || other.gauge == kWallInLaunches;
  if (excess.gauge == kLeakedHeap) return is_leak(other.gauge);  // Each handle has its record.
  if (excess.gauge == kLeakedBytes) return other.gauge == kLeakedPool;
  const bool is_its_leak = (excess.gauge == kPeakBytes && other.gauge == kLeakedBytes) ||
                           (excess.gauge == kPoolPeakBytes && other.gauge == kLeakedPool);
  return is_its_leak && *excess.now - *other.now <= excess.limit;
}

std::string subject_of(std::string_view key) {
  const Words& words = gauge_of(key).words;
  if (words.subject != nullptr) return words.subject;
  if (kernel_of(key)) return noun_of(key) + " is slower:";
  return words.cause == nullptr ? noun_of(key) : words.cause + std::string(":");
}

}  // namespace

std::string format_amount(double amount, Unit unit) {
  if (unit == Unit::microseconds) return format_time(amount);
  if (unit == Unit::count) return fmt::format("{:.12g}", amount);
  for (const auto& [scale, name] : {std::pair{1e9, " GB"}, {1e6, " MB"}, {1e3, " kB"}}) {
    if (std::abs(amount) >= scale) return format_number(amount / scale) + name;
  }
  return format_number(amount, 1) + " B";
}

Unit unit_of(const Finding& finding) {
  const Gauge& gauge = gauge_of(finding.gauge);
  return is_of_whole_call(gauge) ? Unit::microseconds : gauge.unit;
}

std::string noun_of(std::string_view key) {
  if (const std::optional<std::string> kernel = kernel_of(key)) return "kernel " + *kernel;
  const std::optional<std::string> counter = counter_of(key);
  return gauge_of(key).words.noun + (counter ? " \"" + *counter + "\"" : "");
}

std::string label_of(std::string_view key) {
  return counter_of(key).value_or(or_noun(gauge_of(key).words.label, key));
}

std::string cause_of(std::string_view key) {
  if (const std::optional<std::string> kernel = kernel_of(key))
    return kernel_template(*kernel) + " is slower";
  const char* cause = gauge_of(key).words.cause;
  return cause == nullptr ? noun_of(key) + " rose" : cause;
}

std::string describe(const Finding& excess, std::size_t processes) {
  const auto amount = [&](double value) { return format_amount(value, unit_of(excess)); };
  const double now = excess.now.value_or(0);
  const std::string text = fmt::format(
      "{} {}, baseline {}{} ({}limit {})", subject_of(excess.gauge), amount(now),
      amount(excess.baseline), excess.gauge == kWallInLaunches ? " on this host" : "",
      excess.baseline > 0 ? format_change(excess.baseline, now) + ", " : "", amount(excess.limit));
  const std::string witnesses = fmt::format(", in {:.0f} of {}", excess.slow_processes,
                                            count_of(processes, "process", "processes"));
  if (excess.verdict == Verdict::regressed) return text + witnesses;
  if (is_leak(excess.gauge) && !excess.excuses.empty()) {
    return fmt::format(
        "not judged: {}, which still rose by {} a call when the search ran out of time. That may "
        "be a leak, or a cache that fills: {}",
        noun_of(excess.gauge), amount(now), describe(excess.excuses));
  }
  return excess.excuses.empty() ? text + witnesses + ", which are too few to tell"
                                : text + ", but " + describe(excess.excuses);
}

std::string describe_move(std::string_view key, double from, const Number& to) {
  const Gauge& gauge = gauge_of(key);
  return fmt::format("{} {} -> {}", or_noun(gauge.words.stored, key),
                     format_amount(from, gauge.unit),
                     to ? format_amount(*to, gauge.unit) : "not gated");
}

std::vector<const Finding*> distinct_excesses(const CaseResult& result) {
  std::vector<const Finding*> distinct;
  for (const Finding& each : result.findings) {
    const auto explains_it = [&](const Finding& other) { return follows_from(each, other); };
    if (each.is_excess() && result.worst(explains_it) == nullptr) distinct.push_back(&each);
  }
  return distinct;
}

std::vector<std::string> added_gauges(const Values& known, const Values& now) {
  std::vector<std::string> nouns;
  for (const std::string& key : now.keys()) {
    if (is_gate(gauge_of(key)) && !known.has(key))
      add_once(nouns, kernel_of(key) ? "the times of kernels" : noun_of(key));
  }
  return nouns;
}

std::vector<std::string> fallen_gauges(const Values& known, const Values& now) {
  std::vector<std::string> falls;
  for (const std::string& key : now.keys()) {
    if (is_gate(gauge_of(key)) && now.number(key) < known.number(key))
      falls.push_back(describe_move(key, *known.number(key), now.number(key)));
  }
  return at_most(std::move(falls), kMostGaugesNamed);
}

std::vector<std::string> ignored_gauges(const Processes& processes) {
  const Values values = ignored_values_of(processes);
  std::vector<std::string> all;
  for (const std::string& key : values.keys())
    all.push_back(key + " " + format_amount(values.of(key).front(), gauge_of(key).unit));
  return at_most(std::move(all), kMostGaugesNamed);
}

}  // namespace paceline
