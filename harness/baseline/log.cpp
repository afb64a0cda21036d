#include "baseline/log.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "baseline/trace_record.hpp"
#include "judge/kind.hpp"

namespace paceline {
namespace {

using Rows = std::vector<LogRow>;

bool drops_kinds(const Rows& rows) {
  return std::any_of(rows.begin(), rows.end(), [](const LogRow& row) { return row.drops; });
}

bool is_of_kernels(const LogRow& row) {
  return std::all_of(row.values.begin(), row.values.end(),
                     [](const auto& each) { return kernel_of(each.first).has_value(); });
}

/// A bound, with what a row allows in place of its own.
Limits after(Limits bound, const LogRow& row) {
  if (!row.limits.empty()) return row.limits;
  for (const auto& each : row.values) bound.erase(each.first);
  for (const auto& each : levels_of(row.values, row.kind)) bound[each.first] = each.second;
  return bound;
}

/// What a kind that came since `old` had to lie under: the most that each other kind was ever
/// allowed. Where kinds were dropped, it may have met any one of them alone.
Limits bound_of_others(const Case& old, const Rows& rows) {
  const bool is_any = drops_kinds(rows);
  std::optional<Limits> bound;
  for (const Reference& other : old.references) {
    Limits most = limits(other);
    for (const LogRow& row : rows) {
      if (is_any || reference_for(old, row.kind) == &other) most = highest(most, after(most, row));
    }
    bound = !bound ? most : (is_any ? highest(*bound, most) : lowest(*bound, most));
  }
  return bound.value_or(Limits());
}

/// The first release logged only the median that a reason was given for, once for a whole fleet.
bool is_allowed_by_median(const LogRow& row, const Case& now, const Reference& reference) {
  const auto is_as_given = [&](auto& each) { return main_time_us(each) <= *row.to_us * kRounding; };
  return row.kind.name.empty() && row.to_us &&
         main_time_us(reference) <= *row.to_us * (1 + kSlowestKind) &&
         std::any_of(now.references.begin(), now.references.end(), is_as_given);
}

/// Whether the times fell by as much as a higher clock excuses. Far enough above the old clock, it
/// excuses any slowdown there.
bool is_clock_paid_for(const Limits& bound, const Limits& now) {
  const Number most = highest_clock(bound, now);
  const double clock_mhz = now.typical(kClock);
  return most && clock_mhz <= upper_limit(*most, gauge_of(kClock).tolerance) &&
         kLowestClock * clock_mhz <= bound.typical(kClock);
}

}  // namespace

Limits limits(const Case& entry) {
  Limits all;
  for (const Reference& reference : entry.references) all = lowest(all, limits(reference));
  return all;
}

Number highest_clock(const Limits& bound, const Limits& now) {
  if (!bound.has(kClock) || !now.has(kClock)) return std::nullopt;
  const double clock_mhz = bound.typical(kClock);
  if (!bound.has(kGpu) || now.typical(kGpu) <= 0) return clock_mhz;
  const auto gain = [&](Statistic each) { return bound.of(kGpu)[each] / now.of(kGpu)[each]; };
  return std::max(clock_mhz, std::floor(clock_mhz * std::min(gain(kTypical), gain(kSlowest))));
}

Values risen_values(const Limits& bound, const Reference& reference) {
  Values values;
  const Limits own = limits(reference);
  for (const Finding& rise : rises(bound, own)) {
    values[rise.gauge] = rise.now ? reference.values.of(rise.gauge) : std::vector<double>();
    for (const auto& each : reference.values) {  // A kernel's figures make a limit together.
      if (group_of(each.first) == rise.gauge && gauge_of(each.first).rule != Rule::condition)
        values.insert(each);
    }
  }
  // Rises of the clock that are each within its tolerance add up, so a time comes with its clock.
  if (const Number most = highest_clock(bound, own);
      most && (values.has(kGpu) || own.typical(kClock) > *most))
    values[kClock] = reference.values.of(kClock);
  return values;
}

std::vector<LogRow> rows_since(const Case& old, const Case& now) {
  std::multiset<Digest> known;
  for (const LogRow& row : old.log) known.insert(digest_of(row));
  Rows since;
  for (const LogRow& row : now.log) {
    if (!known.extract(digest_of(row))) since.push_back(row);
  }
  return since;
}

const Reference* reference_for(const Case& entry, const Kind& kind) {
  const KindMatch match = match_kind(entry, kind.canaries_us);
  return entry.references.empty() || !match.familiar ? nullptr : &entry.references[match.reference];
}

std::vector<Finding> unexplained_rises(const Case& old, const Case& now, const Reference& reference,
                                       double ignored_share) {
  const Rows rows = rows_since(old, now);
  const Reference* before = reference_for(old, reference.kind);
  const bool may_be_new =
      before == nullptr || before->kind.name != reference.kind.name || drops_kinds(rows);
  const auto after_rows = [&](Limits bound) {
    for (const LogRow& row : rows) {
      if (is_allowed_by_median(row, now, reference)) bound = {};
      if (reference_for(now, row.kind) == &reference &&
          (row.proof.empty() || may_be_new || is_of_kernels(row) ||
           is_proven_by_trace(row, bound, *before, reference)))
        bound = after(std::move(bound), row);
    }
    return bound;
  };
  const Limits others =
      before == nullptr || drops_kinds(rows) ? bound_of_others(old, rows) : Limits();
  Limits bound = after_rows(before == nullptr ? others : limits(*before));
  // A kind that was dropped may have come back, under the limits of the others.
  if (drops_kinds(rows)) bound = highest(bound, others);
  const Limits own = limits(reference);
  if (is_clock_paid_for(bound, own)) bound.erase(kClock);
  return rises(bound, own, ignored_share);
}

bool has_lost_kind(const Case& old, const Case& now) {
  const Rows rows = rows_since(old, now);
  return std::any_of(old.references.begin(), old.references.end(), [&](const Reference& was) {
    const Reference* is = reference_for(now, was.kind);
    if (is == nullptr) return !drops_kinds(rows);
    if (is->kind.name != was.kind.name) return false;
    // Its own canaries say how much a machine is excused, and change only with its numbers.
    return is->kind.canaries_us.values != was.kind.canaries_us.values ||
           (is->canaries_us.values != was.canaries_us.values && is->values == was.values &&
            rows.empty());
  });
}

}  // namespace paceline
