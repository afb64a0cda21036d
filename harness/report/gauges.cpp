#include "report/gauges.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "report/machine.hpp"

namespace paceline {
namespace {

struct GaugeWords {
  const char* label;
  const char* noun;
  const char* cause;
  const char* subject;  ///< What its number follows in a sentence.
  const char* stored;   ///< What a baseline's number for it is.
};

constexpr Per<Gauge, GaugeWords> kGaugeWords{{{
    {"mean gpu", "slow calls", "some calls are much slower", "some calls are much slower: mean gpu",
     "mean gpu above the median"},
    {"mean wall", "slow calls", "some calls are much slower",
     "some calls are much slower: mean wall", "mean wall above the median"},
    {"copied", "bytes copied", "more is copied between host and device",
     "copied between host and device:", "bytes copied"},
    {"leaked", "leaked memory", "each call leaks device memory",
     "each call leaks device memory:", "leaked memory"},
    {"peak memory", "peak device memory", "peak device memory rose", "peak device memory",
     "peak device memory"},
    {"wall", "host time", "the whole call is slower", "wall", "host time in launches"},
    {"first call", "the first call", "the first call is slower", "the first call takes",
     "the first call"},
}}};

std::string counter_noun(const std::string& name) { return "counter \"" + name + "\""; }

Unit unit_of(Gauge gauge) { return is_size(gauge) ? Unit::bytes : Unit::microseconds; }

Unit stored_unit_of(Gauge gauge) {
  return gauge == Gauge::wall_in_launches ? Unit::count : unit_of(gauge);
}

bool follows_from(const Excess& excess, const Excess& other) {
  if (other.verdict > excess.verdict) return false;
  if (excess.gauge == Gauge::wall_tail_us) return other.gauge == Gauge::gpu_tail_us;
  if (excess.gauge == Gauge::wall_in_launches) return other.gauge == Gauge::transfer_bytes;
  return excess.gauge == Gauge::peak_bytes && other.gauge == Gauge::leaked_bytes &&
         excess.now - other.now <= excess.limit;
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

Unit unit_of(const Excess& excess) { return excess.gauge ? unit_of(*excess.gauge) : Unit::count; }

std::string label_of(const Excess& excess) {
  return excess.gauge ? kGaugeWords[*excess.gauge].label : excess.counter;
}

std::string cause_of(const Excess& excess) {
  return excess.gauge ? kGaugeWords[*excess.gauge].cause : counter_noun(excess.counter) + " rose";
}

std::string describe(const Excess& excess, std::size_t processes) {
  const auto amount = [&](double value) { return format_amount(value, unit_of(excess)); };
  const std::string text =
      fmt::format("{} {}, baseline {}{} ({}limit {})",
                  excess.gauge ? kGaugeWords[*excess.gauge].subject : counter_noun(excess.counter),
                  amount(excess.now), amount(excess.baseline),
                  excess.gauge == Gauge::wall_in_launches ? " on this host" : "",
                  excess.baseline > 0 ? format_change(excess.baseline, excess.now) + ", " : "",
                  amount(excess.limit));
  const std::string witnesses = fmt::format(", in {:.0f} of {}", excess.slow_processes,
                                            count_of(processes, "process", "processes"));
  if (excess.verdict == Verdict::regressed) return text + witnesses;
  return excess.excuses.empty() ? text + witnesses + ", which are too few to tell"
                                : text + ", but " + describe(excess.excuses);
}

std::vector<const Excess*> distinct_excesses(const CaseResult& result) {
  const std::vector<Excess>& all = result.excesses;
  std::vector<const Excess*> distinct;
  for (const Excess& excess : all) {
    const bool is_medians = excess.gauge == Gauge::wall_in_launches &&
                            !result.comparisons.empty() &&
                            result.comparisons.front().verdict <= excess.verdict;
    const auto explains_it = [&](const Excess& other) { return follows_from(excess, other); };
    if (!is_medians && std::none_of(all.begin(), all.end(), explains_it))
      distinct.push_back(&excess);
  }
  return distinct;
}

std::string describe(const GaugeRise& rise) {
  const Unit unit = rise.gauge ? stored_unit_of(*rise.gauge) : Unit::count;
  return fmt::format(
      "{} {} -> {}", rise.gauge ? kGaugeWords[*rise.gauge].stored : counter_noun(rise.counter),
      format_amount(rise.from, unit), rise.to ? format_amount(*rise.to, unit) : "not gated");
}

std::vector<std::string> added_gauges(const Gauges& known, const Gauges& now) {
  std::vector<std::string> nouns;
  for (const Gauge gauge : every<Gauge>()) {
    if (now[gauge] && !known[gauge]) nouns.emplace_back(kGaugeWords[gauge].noun);
  }
  nouns.erase(std::unique(nouns.begin(), nouns.end()), nouns.end());
  for (const auto& counter : now.counters) {
    if (known.counters.count(counter.first) == 0) nouns.push_back(counter_noun(counter.first));
  }
  return nouns;
}

std::vector<std::string> fallen_gauges(const Gauges& known, const Gauges& now) {
  std::vector<std::string> falls;
  const auto add = [&](const std::string& noun, const Number& was, const Number& is, Unit unit) {
    if (was && is && *is < *was)
      falls.push_back(noun + " " + format_amount(*was, unit) + " -> " + format_amount(*is, unit));
  };
  for (const Gauge gauge : every<Gauge>())
    add(kGaugeWords[gauge].stored, known[gauge], now[gauge], stored_unit_of(gauge));
  for (const auto& [name, was] : known.counters) {
    if (const auto is = now.counters.find(name); is != now.counters.end())
      add(counter_noun(name), was, is->second, Unit::count);
  }
  return falls;
}

}  // namespace paceline
