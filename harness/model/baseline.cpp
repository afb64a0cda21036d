#include "model/baseline.hpp"

#include <algorithm>
#include <cmath>

#include "base/json/document.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"

namespace paceline {
namespace {

/// Arithmetic only follows the clock.
bool tells_kinds(Canary canary) { return canary != Canary::arithmetic && !is_of_moment(canary); }

bool scales_times(Canary canary) {
  return canary == Canary::arithmetic || canary >= Canary::launch;
}

void append_numbers(std::string& text, std::string_view key, const std::vector<double>& numbers) {
  text.append("\n").append(key);
  for (const double number : numbers) json::append_number(text += ' ', number);
}

}  // namespace

Kind kind_of(const CanaryTimes& canaries_us) {
  Kind kind;
  std::string text;
  for (const Canary canary : every<Canary>()) {
    if (tells_kinds(canary) && !canaries_us[canary].empty())
      append_numbers(text, name_of(canary), kind.canaries_us[canary] = canaries_us[canary]);
  }
  kind.name = text.empty() ? "any" : "k" + short_id(digest_of(text));
  return kind;
}

const Case* find_by_id(const Baseline& baseline, const std::string& id) {
  const auto has_id = [&](const auto& each) { return each.second.id == id; };
  const auto live = std::find_if(baseline.cases.begin(), baseline.cases.end(), has_id);
  if (live != baseline.cases.end()) return &live->second;
  const auto removed = std::find_if(baseline.removed.begin(), baseline.removed.end(), has_id);
  return removed == baseline.removed.end() ? nullptr : &removed->second;
}

std::vector<std::string> left_out_of(const Values& values) {
  std::vector<std::string> keys;
  std::copy_if(kTraceCounts.begin(), kTraceCounts.end(), std::back_inserter(keys),
               [&](const char* key) { return !values.has(key); });
  return keys;
}

Metric main_metric(const Values& values) {
  if (values.has(kGpu)) return Metric::gpu;
  return values.has(kTransfer) ? Metric::transfer : Metric::wall;
}

std::vector<double> wall_times_us(const Values& values) {
  if (is_host_case(values)) return values.of(kWall);
  return plus_busy_times(values.of(kOverhead), values, 1);
}

std::vector<double> plus_busy_times(std::vector<double> times_us, const Values& values,
                                    double sign) {
  constexpr double kSteps = 1e6;  // Coarser than a sum's rounding, and finer than any time.
  for (std::size_t i = 0; i < times_us.size(); ++i) {
    for (const char* key : {kGpu, kTransfer}) {
      const std::vector<double>& own_us = values.of(key);
      times_us[i] += sign * (own_us.size() == times_us.size() ? own_us[i] : median(own_us));
    }
    times_us[i] = std::round(times_us[i] * kSteps) / kSteps;
  }
  return times_us;
}

Number main_time_us(const Reference& reference) {
  if (!has_times(reference.values)) return std::nullopt;
  return round_to_digits(median(reference.values.of(key_of(main_metric(reference.values)))), 5);
}

void set_canaries(Reference& reference, const CanaryTimes& canaries_us) {
  reference.kind = kind_of(canaries_us);
  for (const Canary canary : every<Canary>())
    reference.canaries_us[canary] = scales_times(canary) ? canaries_us[canary] : Level();
}

void lift_ceiling(Reference& reference) {
  reference.ceiling = {};
  reference.earlier.clear();
  const auto is_ceiling = [](const auto& member) {
    return member.first == "ceiling" || member.first == "earlier";
  };
  Extra& extra = reference.extra;
  extra.erase(std::remove_if(extra.begin(), extra.end(), is_ceiling), extra.end());
}

LogRow proof_for(const Reference& reference, std::string_view gauge) {
  LogRow row;
  row.date = reference.origin.date;
  row.commit = reference.origin.commit;
  row.proof = gauge == kGpu ? "the device code is the same" : "it keeps the limit of a faster kind";
  row.kind = reference.kind;
  row.values.emplace(gauge, reference.values.of(gauge));
  return row;
}

Digest digest_of(const LogRow& row) {
  std::string text = join({row.date, row.commit, row.reason, row.proof, row.kind.name}, "\n");
  append_numbers(text, "", {row.from_us.value_or(0), row.to_us.value_or(0)});
  for (const auto& [key, numbers] : row.values) append_numbers(text, key, numbers);
  for (const auto& [key, level] : row.limits) append_numbers(text, key, level);
  return digest_of({digest_of(text), row.drops, row.removes});
}

std::string short_id(Digest digest) { return to_hex(digest | 1).substr(0, 8); }

}  // namespace paceline
