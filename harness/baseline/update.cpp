#include "baseline/update.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "baseline/log.hpp"
#include "baseline/record.hpp"
#include "baseline/trace_record.hpp"
#include "judge/code.hpp"
#include "judge/gauges.hpp"

namespace paceline {
namespace {

/// A case that has a baseline, and what its fit processes would make of one.
struct Recording {
  const CaseResult& result;
  const Case& old;
  const Card& card;
  const UpdateRules& rules;
  Processes fit;
  Reference fresh;

  const Reference& nearest() const { return old.references[result.kind->reference]; }
  bool is_familiar() const { return result.kind->familiar; }
};

const char* main_key(const Reference& reference) { return key_of(main_metric(reference.values)); }

LogRow reason_of(const UpdateRules& rules, const Update& update) {
  LogRow row{rules.origin.date, rules.origin.commit, rules.consent.reason.value_or("")};
  row.from_us = update.from_us;
  return row;
}

void remove(const Case& entry, const UpdateRules& rules, Update& update) {
  update.removed = entry;
  update.removed->log.emplace_back(reason_of(rules, update)).removes = true;
}

/// Whether the card has a higher clock or power limit than the reference's, and could hide slower
/// code.
bool is_set_higher(const Recording& now) {
  const std::vector<Finding> risen = rises(limits(now.nearest()), limits(now.fresh));
  return std::any_of(risen.begin(), risen.end(), [](const Finding& each) {
    return each.now && gauge_of(each.gauge).rule == Rule::condition;
  });
}

Case with_reference(const Recording& now, Reference reference) {
  Case entry = now.old;
  entry.setup.sweep = completed(entry.setup.sweep, now.result.sweep);
  if (now.is_familiar()) {
    entry.references[now.result.kind->reference] = std::move(reference);
  } else {
    entry.references.push_back(std::move(reference));
  }
  return entry;
}

/// Whether these very processes would fail by an entry, or nearly. A gain lowers the times that the
/// rest passed by: it may expose the host, and calls that did not gain become a tail.
bool would_fail_itself(const Recording& now, const Case& entry) {
  const CaseResult judged = judge(now.result.evidence, &entry, now.card, now.rules.policy);
  return judged.worst([&](const Finding& each) {
    const Rule rule = gauge_of(each.gauge).rule;
    if (each.against != Against::baseline) return false;
    if (rule != Rule::band && rule != Rule::tail && rule != Rule::copied)
      return each.verdict < Verdict::faster;
    const bool is_near = each.now > each.baseline + kNearGaugeLimit * (each.limit - each.baseline);
    const bool has_factor = !now.is_familiar() && each.gauge == main_key(now.fresh);
    return each.verdict < Verdict::faster || (is_near && !has_factor);
  }) != nullptr;
}

/// Gives a reference the code that has passed by its times. Its kernels keep theirs, unless time
/// has moved between them.
void take_code(Reference& held, const Recording& now, bool have_kernels_moved) {
  const Reference& fresh = now.fresh;
  const bool is_new =
      !empty(fresh.fingerprint) && held.fingerprint.values != fresh.fingerprint.values;
  if (is_new) held.fingerprint = fresh.fingerprint;
  if (is_new || empty(held.work) || is_other_code(now.result.change)) held.work = fresh.work;
  held.sites = fresh.sites;
  const bool keeps_times = held.values.of(kGpu) != fresh.values.of(kGpu) && !have_kernels_moved;
  const std::vector<Kernel> before = std::exchange(held.kernels, fresh.kernels);
  for (Kernel& kernel : held.kernels) {
    for (const Kernel& each : before) {
      if (keeps_times && each.name == kernel.name && each.launches == kernel.launches)
        kernel.time_us = each.time_us;
    }
  }
}

/// Logs the kernels that are gone from `bound` or above it, which the judge has found harmless.
void prove_kernels(const Limits& bound, const Reference& reference, const Recording& now,
                   Case& entry) {
  const bool is_same = now.result.change.code == Sameness::same;
  LogRow row{now.rules.origin.date,
             now.rules.origin.commit,
             {},
             is_same ? "the device code is the same" : "other kernels took the same time",
             reference.kind};
  for (const auto& each : risen_values(bound, reference)) {
    if (kernel_of(each.first)) row.values.insert(each);
  }
  if (!row.values.empty()) entry.log.push_back(std::move(row));
}

/// A gauge that a reference gains starts no higher than what stood for it: the kernels that a
/// kernel replaced, or an exact gauge on another kind of card.
void hold_new_gauges(const Recording& now, Values& values, Update& update) {
  const Limits others = limits(now.old);
  for (auto& [key, numbers] : values) {
    if (now.nearest().values.has(key)) continue;
    const Finding* time = now.result.finding_on(key);
    if (kernel_of(key) && time != nullptr && time->now > time->baseline &&
        time->proof == Proof::none)
      numbers = {round_to_digits(numbers.front() * time->baseline / *time->now, 4)};
    const Gauge& gauge = gauge_of(key);
    if (is_gate(gauge) && gauge.is_exact && others.has(key) && numbers > others.of(key)) {
      numbers = others.of(key);
      update.held.insert(key);
    }
  }
}

/// What a plain update makes of a kind that the case knows: each group that moved, or after a gain
/// every group, unless a limit would rise.
std::optional<Case> with_lower_limits(const Recording& now, Update& update) {
  const Reference& known = now.nearest();
  const Limits bound = limits(known);
  Reference fresh = now.fresh;
  fresh.values = values_beside(now.fit, bound);
  const Groups rising = rising_groups(bound, fresh);
  const Moves moves = moves_of(now.result, now.fit);
  update.held = moves.held;
  Reference next = known;
  for (const std::string& group : groups_of(known.values, fresh.values)) {
    if (moves.free.count(group) > 0 || (update.need == Need::gain && rising.count(group) == 0))
      take(next, fresh, group);
  }
  if (const Number most = highest_clock(bound, limits(next));
      most && next.values.number(kClock) > most)
    next.values[kClock] = {*most};
  hold_new_gauges(now, next.values, update);
  const auto is_kernel_time = [](const std::string& group) { return kernel_of(group).has_value(); };
  if (!is_set_higher(now))
    take_code(next, now, std::any_of(moves.free.begin(), moves.free.end(), is_kernel_time));
  const char* main = main_key(known);
  if (next.values.of(main) != known.values.of(main) ||
      (!has_times(known.values) && moves.held.empty()))
    next.origin = fresh.origin;
  const bool is_same = next.values == known.values && next.work.values == known.work.values &&
                       next.fingerprint.values == known.fingerprint.values &&
                       next.origin.software.toolkit == known.origin.software.toolkit;
  next.traits = fresh.traits;
  // Overlap is evidence against the times that were taken with it, so it stays while they do.
  for (const Trait each : {Trait::copy_overlap_us, Trait::early_launches}) {
    if (next.values.of(kOverhead) == known.values.of(kOverhead))
      next.traits[each] = std::max(known.traits[each], fresh.traits[each]);
  }
  update.recorded = next;
  if (is_same && !now.result.is_sweep_new) return now.old;
  Case entry = with_reference(now, next);
  prove_kernels(bound, next, now, entry);
  if (update.need == Need::gain && would_fail_itself(now, entry)) return std::nullopt;
  return entry;
}

/// How many times as long as `bound` the card takes, as far as its canaries explain that.
double factor_over(const Limits& bound, const Recording& now) {
  const Level own = limits(now.fresh).of(main_key(now.fresh));
  const Level& kept = bound.of(main_key(now.fresh));
  if (kept.empty()) return 1;
  const double factor = std::max(own[kTypical] / kept[kTypical], own[kSlowest] / kept[kSlowest]);
  return round_to_digits(std::min(factor, kind_factor(slower_by(now.result.kind->canary_ratios))),
                         5);
}

/// A new kind keeps the lowest limits of the others wherever its own are higher. With the same
/// device code, its `gpu` times are its own.
std::optional<Case> with_new_kind(const Recording& now, Update& update) {
  // A faster kind may hide what a change costs, so only a card that knows the old code can tell.
  // A first fingerprint would vouch for its code on every other kind, so it waits for one too.
  const bool is_first_code = empty(now.nearest().fingerprint) && !empty(now.fresh.fingerprint);
  if (is_other_code(now.result.change) || is_first_code || is_set_higher(now)) return std::nullopt;
  Limits bound = limits(now.old);
  Reference next = now.fresh;
  next.values = values_beside(now.fit, bound);
  const bool is_proven =
      now.result.change.code == Sameness::same && rising_groups(bound, next).count(kGpu) > 0;
  if (is_proven) bound.erase(kGpu);
  for (const std::string& key : bound.keys()) {  // Another kind may be of older code.
    if (kernel_of(key) && (now.result.change.code == Sameness::same || !next.values.has(key)))
      bound.erase(key);
  }
  for (const Finding& rise : rises(bound, limits(next))) {
    const std::string& key = rise.gauge;
    const Reference& other =
        *std::min_element(now.old.references.begin(), now.old.references.end(),
                          [&](auto& a, auto& b) { return limits(a).of(key) < limits(b).of(key); });
    if (group_of(key) != kGpu) take(next, other, group_of(key));
    if (gauge_of(key).rule == Rule::hint) update.held.insert(key);
    if (key == kGpu && other.values.has(key))
      next.values[key] = other.values.of(key);  // Not its clock.
  }
  hold_under(next, bound);
  const double factor = factor_over(bound, now);
  if (factor > 1) next.values[kKindFactor] = {factor};
  Case entry = with_reference(now, *(update.recorded = next));
  if (is_proven || factor > 1) entry.log.push_back(proof_for(next, is_proven ? kGpu : kKindFactor));
  if (is_proven && limits(next).has(kClock))
    entry.log.back().values[kClock] = next.values.of(kClock);
  prove_kernels(limits(now.old), next, now, entry);
  if (would_fail_itself(now, entry)) return std::nullopt;
  return entry;
}

/// Whether a noisy group passed, and so near its old number that a reviewer need not see it.
bool is_level(const Recording& now, const std::string& group) {
  const Reference& known = now.nearest();
  const Gauge& gauge = gauge_of(group);
  const Finding* finding = now.result.finding_on(group == kOverhead ? kWall : group);
  if (gauge.is_exact || !known.values.has(group) || is_set_higher(now)) return false;
  if (group == main_key(known) && known.values.has(kKindFactor)) return false;
  if (!now.fresh.values.has(group)) return shows(*now.fit.front(), group);  // The host was busy.
  const Limits own = levels_of(known.values, known.kind);
  const double moved = limits(now.fresh).typical(group) - own.typical(group);
  return finding != nullptr && finding->verdict == Verdict::pass &&
         std::abs(moved) <= kLevelShare * allowance(group, own.typical(group), own);
}

/// Whether this very reason has recorded a kind, as on another card of the fleet.
bool has_reason(const Case& entry, const Kind& kind, const LogRow& now) {
  return std::any_of(entry.log.begin(), entry.log.end(), [&](const LogRow& each) {
    return each.reason == now.reason && each.date == now.date && each.commit == now.commit &&
           each.kind.name == kind.name;
  });
}

/// A gauge that the test no longer gates goes from the other kinds too, each with a row.
void drop_gauges(const Recording& now, LogRow row, Case& entry) {
  row.from_us = row.to_us = {};
  const std::vector<std::string>& dropped = now.result.mismatch->dropped;
  for (Reference& each : entry.references) {
    row.kind = each.kind;
    row.values = {};
    for (const std::string& key : each.values.keys()) {
      if (is_ignored(*now.fit.front(), key) ||
          std::count(dropped.begin(), dropped.end(), key) > 0) {
        take(each, {}, key);
        row.values[key] = {};
      }
    }
    if (!row.values.empty()) entry.log.push_back(row);
  }
}

Change accept(const Recording& now, Update& update) {
  const CaseResult& result = now.result;
  Reference next = now.fresh;
  if (now.is_familiar() && !result.mismatch && update.need != Need::refresh) {
    for (const std::string& group : groups_of(now.nearest().values, {})) {
      if (is_level(now, group)) take(next, now.nearest(), group);
    }
  }
  LogRow row = reason_of(now.rules, update);
  row.kind = next.kind;
  if (!result.mismatch && next.values == now.nearest().values && now.nearest().ceiling.empty() &&
      has_reason(now.old, next.kind, row))
    return Change::unchanged;
  row.to_us = update.to_us = main_time_us(next);
  row.values = risen_values(now.is_familiar() ? limits(now.nearest()) : limits(now.old), next);
  const bool starts_anew = result.mismatch && !result.mismatch->is_of_gauges();
  if (starts_anew) row.values.insert(next.values.begin(), next.values.end());

  Case& entry = update.entry.emplace(with_reference(now, *(update.recorded = next)));
  if (result.mismatch &&
      result.mismatch->aspects.front() == Aspect::sweep) {  // It is another case.
    remove(now.old, now.rules, update);
    entry = {{}, {}, {}, {next}};
    row.from_us.reset();
  }
  entry.setup = setup_of(now.fit);
  if (result.mismatch && !starts_anew) drop_gauges(now, row, entry);
  // Only a card that the baseline knows can show that the code has changed. The other kinds' times
  // are then those of other code.
  const bool is_other_code =
      starts_anew || (now.is_familiar() && verdict_by_baseline(result) == Verdict::regressed);
  const auto goes = [&](const Reference& each) {
    return is_other_code && each.kind.name != next.kind.name &&
           (starts_anew || !has_reason(entry, each.kind, row));
  };
  const auto end = std::remove_if(entry.references.begin(), entry.references.end(), goes);
  update.dropped_kinds = end != entry.references.end();
  entry.references.erase(end, entry.references.end());
  row.drops = update.dropped_kinds || starts_anew;
  entry.log.push_back(std::move(row));
  return Change::accepted;
}

Change amend(const Recording& now, Update& update) {
  const Need need = update.need;
  const bool has_consent = now.rules.consent.covers(need);
  if (now.rules.is_first && (need == Need::kind || need == Need::slower_kind)) {
    update.entry = with_reference(now, now.fresh);
    return Change::new_kind;
  }
  if (needs_reason(need)) return has_consent ? accept(now, update) : Change::refused;
  std::optional<Case> entry =
      now.is_familiar() ? with_lower_limits(now, update) : with_new_kind(now, update);
  // With a reason at hand, a new kind takes its own times.
  const bool is_held = !entry || !update.held.empty() ||
                       (!now.is_familiar() && update.recorded->values != now.fresh.values);
  if (is_held && has_consent) return accept(now, update);
  if (!entry || *entry == now.old) return is_held ? Change::left : Change::unchanged;
  update.entry = std::move(entry);
  if (need == Need::kind) return Change::new_kind;
  return need == Need::gain ? Change::faster : Change::recounted;
}

Change plan_absent(const CaseResult& result, const Case* entry, const UpdateRules& rules,
                   Update& update) {
  if (result.verdict == Verdict::error) return Change::failed;
  if (update.need != Need::removal) return Change::not_measured;
  if (!rules.consent.prune) return Change::missing;
  update.is_stale = rules.is_stale;
  if (update.is_stale || !rules.consent.covers(Need::removal)) return Change::refused;
  remove(*entry, rules, update);
  return Change::pruned;
}

Change plan_measured(const CaseResult& result, const Case* entry, const Card& card,
                     const UpdateRules& rules, Update& update) {
  const std::vector<Measurement>& processes = result.evidence.processes;
  if (is_traced(processes.front().setup)) return plan_trace(result, entry, rules, update);
  if (std::any_of(processes.begin(), processes.end(), is_unoptimized)) return Change::failed;
  if (entry != nullptr && rules.consent.refresh) update.need = Need::refresh;
  if (rules.failed_pairs && !rules.consent.covers(Need::slower)) return Change::refused;
  const bool has_consent = rules.consent.covers(update.need);
  // A reason is for times that are slower. It brings back no old gain, case or name.
  const bool is_live = entry != nullptr && !entry->is_precedent && result.moved_from.empty();
  const bool takes_reason = is_live && (needs_reason(update.need) || update.need == Need::kind);
  if (update.need == Need::nothing && is_live) return Change::unchanged;
  if (update.need == Need::better_machine) {
    update.obstacles =
        result.worst([](auto& each) { return each.against == Against::baseline; })->excuses;
    return update.obstacles.empty() ? Change::unconfirmed : Change::disturbed;
  }
  update.is_stale = rules.is_stale && !(has_consent && takes_reason);
  const bool lacks_reason = needs_reason(update.need) && !has_consent && !rules.is_first;
  if (update.is_stale || (lacks_reason && update.need != Need::slower_kind)) return Change::refused;
  if (update.need == Need::nothing) return Change::unchanged;

  // A refresh is how a baseline moves to a lower clock or power limit that has come to stay.
  std::optional<Expectation> expected;
  if (entry != nullptr && !result.mismatch && !rules.consent.refresh)
    expected = expectation_from(*result.reference, *result.kind, card, {});
  // A slowdown that was proven on a busy host can be accepted there. All else can wait.
  if (expected && update.need == Need::slower) expected->witnesses = &card.witnesses;
  FitProcesses fit = select_fit(processes, expected);
  const std::size_t enough = rules.policy.sequence == Sequence::given
                                 ? processes.size() / 2 + 1
                                 : std::min(processes.size(), kQuorum);
  if (fit.processes.size() < enough) {
    update.obstacles = std::move(fit.obstacles);
    return Change::disturbed;
  }
  if (lacks_reason) return Change::refused;
  update.mismatch = mismatch_among(fit.processes);
  if (update.mismatch) return Change::failed;
  if (result.time_us && fit.processes.size() < kConfirmations) return Change::unconfirmed;

  const Processes kept = without_outlier(fit.processes, processes);
  for (const Measurement* process : fit.processes) {
    if (std::count(kept.begin(), kept.end(), process) == 0)
      update.outlier_us = main_time_us(*process);
  }
  Reference& fresh = update.recorded.emplace(make_reference(kept, card, rules.origin));
  fresh.work = work_of(all_of(processes));  // No disturbance changes it.
  update.to_us = main_time_us(fresh);
  if (entry != nullptr && result.kind->familiar) {
    inherit(*result.reference, fresh);
  } else if (rules.kinds != nullptr) {
    fresh.kind = nearest_kind(*rules.kinds, fresh.kind);
  }
  if (entry != nullptr) return amend({result, *entry, card, rules, kept, fresh}, update);
  update.entry = Case{{}, setup_of(fit.processes), {}, {fresh}};
  return Change::added;
}

/// Gives `setup` the marks that a case has after this evidence. Only a try lifts `untried`, and
/// nothing lifts `isolated`.
void set_marks(Setup& setup, const Setup& before, const Evidence& evidence, bool takes_times) {
  const Setup now = evidence.processes.empty() ? Setup() : evidence.processes.front().setup;
  setup.isolated = before.isolated || now.isolated;
  setup.untried = !setup.isolated && !now.tried && (before.untried || (takes_times && now.untried));
  setup.tried = false;
}

}  // namespace

Update plan_update(const CaseResult& result, const Case* entry, const Card& card,
                   const UpdateRules& rules) {
  Update update;
  update.need = need_of(result);
  update.failed_pairs = rules.failed_pairs;
  update.to_us = result.time_us;
  if (result.reference) update.from_us = main_time_us(*result.reference);
  update.change = result.evidence.absence ? plan_absent(result, entry, rules, update)
                                          : plan_measured(result, entry, card, rules, update);
  if (entry == nullptr && update.entry) set_marks(update.entry->setup, {}, result.evidence, true);
  if (entry == nullptr || update.change == Change::failed || update.is_stale) return update;
  // No update fails for want of what a case that passes could do without.
  const bool is_put_off = update.change >= Change::refused && update.change <= Change::unconfirmed;
  if (is_put_off && is_optional(update.need) && !rules.failed_pairs) update.change = Change::left;
  // A case that passes comes back, or takes its new name, as it was.
  const bool is_left = update.change == Change::left || update.change == Change::unchanged;
  Setup marks;
  set_marks(marks, entry->setup, result.evidence, false);
  const bool has_other_marks =
      marks.isolated != entry->setup.isolated || marks.untried != entry->setup.untried;
  if (is_left && (entry->is_precedent || !result.moved_from.empty() || has_other_marks)) {
    update.entry = *entry;
    update.recorded.reset();
    update.change = Change::recounted;
  }
  if (update.entry) set_marks(update.entry->setup, entry->setup, result.evidence, !is_left);
  if (entry->is_precedent && update.entry && update.change != Change::accepted)
    update.change = Change::added;
  return update;
}

}  // namespace paceline
