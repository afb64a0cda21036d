#include "baseline/rise.hpp"

#include <algorithm>
#include <tuple>

#include "base/statistics.hpp"
#include "judge/gauges.hpp"
#include "judge/judge.hpp"

namespace paceline {
namespace {

/// Limits that a reference may have, and the kind of card that they are for.
struct Grant {
  Limits limits;
  const CanaryTimes* canaries_us;
  const Reference* reference;  ///< Null for a reason stored since.
};

bool is_same_kind(const CanaryTimes& a, const CanaryTimes& b) { return match_kind(a, b).familiar; }

std::optional<Rise> rise_over(const Limits& bound, const Limits& now, double ignored_share) {
  const Limits over = exceeded(now, bound);
  for (const Statistic statistic :
       {Statistic::typical, Statistic::slowest, Statistic::fast_mode, Statistic::far}) {
    for (const Figure figure : every<Figure>()) {
      const Number& from_us = over.levels[figure][statistic];
      const Number& to_us = now.levels[figure][statistic];
      // An overhead is small, so it is measured against the whole call.
      const Figure whole = std::min(figure, Figure::wall);
      const double scale_us = bound.levels[whole][statistic].value_or(0);
      if (!from_us || (to_us && *to_us - *from_us <= ignored_share * scale_us)) continue;
      Rise rise{static_cast<Metric>(whole), scale_us, {}};
      if (to_us) rise.to_us = scale_us + *to_us - *from_us;
      return rise;
    }
  }
  if (empty({{}, over.counts, over.gauges})) return std::nullopt;
  return Rise{Metric::wall, {}, {}};
}

/// Release 0.1.0 took a gain with no ceiling, and so let spreads, counts and the noise of overheads
/// move with it.
bool is_gain_of_first_release(const Limits& bound, const Reference& reference) {
  const Limits now = limits(reference);
  bool has_gained = false;
  for (const Metric metric : every<Metric>()) {
    const Number& was_us = bound.levels[figure_of(metric)][Statistic::slowest];
    const Number& is_us = now.levels[figure_of(metric)][Statistic::slowest];
    const double noise = metric == Metric::wall ? kGpuTolerance.share : 0;
    if (was_us && !(is_us && *is_us <= *was_us * (1 + noise))) return false;
    has_gained = has_gained || (was_us && *is_us * (1 + kGpuTolerance.share) < *was_us);
  }
  const Number& was_us = bound.levels[Figure::overhead][Statistic::typical];
  const Number& is_us = now.levels[Figure::overhead][Statistic::typical];
  return has_gained && empty(reference.ceiling) && empty(exceeded(now, bound).gauges) &&
         (!was_us || is_us <= upper_limit(*was_us, kRisenCountTolerance));
}

/// Release 0.1.0 stored the medians that a reason was given for, and one reason for a whole fleet.
bool is_accepted_by_first_release(const Acceptance& given, const Reference& reference,
                                  const Entry& entry) {
  const auto is_as_given = [&](const Reference& each) {
    const auto within = [](double time_us, const Number& allowed_us) {
      return !allowed_us || time_us <= *allowed_us * kRounding;
    };
    return within(main_time_us(each), given.to_us) &&
           within(median(each.medians_us[Metric::wall]), given.to_wall_us) &&
           within(median(each.medians_us[Metric::transfer]), given.to_transfer_us);
  };
  return !given.limits &&
         std::any_of(entry.references.begin(), entry.references.end(), is_as_given) &&
         (!given.to_us || main_time_us(reference) <= *given.to_us * (1 + kSlowestKind));
}

/// The clock, the power limit and the host that a reference expects decide how much a machine is
/// excused. They change only with the times, and then by little.
bool excuses_more(const Grant& old, const Reference& now) {
  const auto conditions_of = [](const Reference& each) {
    return std::tie(each.sm_mhz, each.power_limit_w, each.throttle, each.kind_factor,
                    each.canaries_us.values);
  };
  const Limits gains = exceeded(old.limits, limits(now));
  if (empty({gains.levels, gains.counts, {}}))
    return conditions_of(*old.reference) != conditions_of(now);
  return is_set_higher(now, *old.reference, 1 / kLowestClock - 1);
}

/// The most that the card was excused while it was unfamiliar, whichever reference judged it.
double most_kind_factor(const Entry& entry, const Reference& reference) {
  double most = 1 + kMostKindReach;
  for (const Reference& other : entry.references) {
    const KindMatch kind = match_kind(other.canaries_us, reference.canaries_us);
    most = std::max(most, kind_factor(slower_by(kind.canary_ratios)));
  }
  return most;
}

class Audit {
 public:
  Audit(const Entry& old, const Entry& now, double ignored_share)
      : old_(old), now_(now), accepted_(accepted_since(old, now)), ignored_share_(ignored_share) {
    const bool is_comparable = !is_measured_otherwise(old, now);
    for (const Reference& reference : old.references) {
      if (is_comparable) grants_.push_back({limits(reference), &reference.canaries_us, &reference});
    }
    for (const Acceptance& each : accepted_) {
      if (each.limits) grants_.push_back({*each.limits, &each.canaries_us, nullptr});
    }
  }

  std::optional<Rise> run() const {
    for (const Reference& reference : now_.references) {
      if (std::optional<Rise> rise = rise_in(reference)) return rise;
    }
    if (kinds_were_dropped()) return std::nullopt;
    // A card whose reference has vanished is judged by another, and excused more.
    for (const Reference& gone : old_.references) {
      if (match_kind(now_, gone.canaries_us).familiar) continue;
      // Release 0.1.0 dropped the other kinds after a gain, and a CPU's canaries move with one.
      const Reference& heir = now_.references[match_kind(now_, gone.canaries_us).reference];
      const Reference& source = old_.references[match_kind(old_, heir.canaries_us).reference];
      const bool has_gained = main_time_us(heir) * (1 + kGpuTolerance.share) < main_time_us(source);
      if (!has_gained || main_time_us(heir) > main_time_us(gone))
        return Rise{main_metric(gone.medians_us), {}, {}};
    }
    return std::nullopt;
  }

 private:
  std::optional<Rise> rise_against(const Grant& grant, const Reference& reference) const {
    if (is_gain_of_first_release(grant.limits, reference)) return std::nullopt;
    const bool is_proven =
        reference.same_code && !is_same_kind(*grant.canaries_us, reference.canaries_us);
    return rise_over(is_proven ? for_kind(grant.limits, now_, reference) : grant.limits,
                     limits(reference), ignored_share_);
  }

  bool kinds_were_dropped() const {
    return std::any_of(accepted_.begin(), accepted_.end(),
                       [](const Acceptance& each) { return !each.one_kind; });
  }

  /// Whether an old reference still bounds its kind of card.
  bool stands(const Grant& old) const {
    const auto replaces = [&](const Grant& each) {
      return each.reference == nullptr && is_same_kind(*old.canaries_us, *each.canaries_us);
    };
    return old.reference != nullptr && !kinds_were_dropped() &&
           std::none_of(grants_.begin(), grants_.end(), replaces);
  }

  std::optional<Rise> rise_in(const Reference& reference) const {
    if (!accepted_.empty() && is_accepted_by_first_release(accepted_.back(), reference, now_))
      return std::nullopt;
    const Rise unknown{main_metric(reference.medians_us), {}, {}};
    std::optional<Rise> own_kinds;
    std::optional<Rise> other_kinds;
    bool is_under_any = false;
    for (const Grant& grant : grants_) {
      std::optional<Rise> rise = rise_against(grant, reference);
      const KindMatch kind = match_kind(*grant.canaries_us, reference.canaries_us);
      if (!rise && kind.familiar && grant.reference != nullptr && excuses_more(grant, reference))
        rise = unknown;
      if (kind.familiar && !rise) return std::nullopt;
      if (kind.familiar) own_kinds = rise;
      if (rise && stands(grant)) other_kinds = rise;
      is_under_any = is_under_any || !rise;
    }
    // Nothing of its own kind allows it, so it must be a kind that was added under all the others.
    if (is_under_any && !other_kinds &&
        !(reference.kind_factor > most_kind_factor(now_, reference)))
      return std::nullopt;
    return own_kinds.value_or(other_kinds.value_or(unknown));
  }

  const Entry& old_;
  const Entry& now_;
  std::vector<Acceptance> accepted_;
  double ignored_share_;
  std::vector<Grant> grants_;
};

}  // namespace

bool is_measured_otherwise(const Entry& old, const Entry& now) {
  Measurement process;
  process.setup = now.setup;
  process.samples_us = now.references.front().medians_us;
  Times main_times;
  const Metric main = main_metric(old.references.front().medians_us);
  main_times[main] = old.references.front().medians_us[main];
  return find_mismatch(old.setup, main_times, {}, process).has_value();
}

std::optional<Rise> unexplained_rise(const Entry& old, const Entry& now, double ignored_share) {
  return Audit(old, now, ignored_share).run();
}

Limits limits(const Entry& entry) {
  Limits all;
  for (const Reference& reference : entry.references) all = lowest(all, limits(reference));
  return all;
}

Limits for_kind(Limits bound, const Entry& entry, const Reference& reference) {
  const double factor = most_kind_factor(entry, reference);
  for (Number& time_us : bound.levels[Figure::gpu].values) {
    if (time_us) time_us = round_to_digits(upper_limit(*time_us, kGpuTolerance) * factor, 5);
  }
  return bound;
}

bool is_set_higher(const Reference& reference, const Reference& than, double clock_share) {
  return (than.power_limit_w && reference.power_limit_w > than.power_limit_w) ||
         (than.sm_mhz && than.throttle.empty() &&
          reference.sm_mhz > *than.sm_mhz * (1 + clock_share));
}

void hold_under(Reference& reference, const Limits& bound, const Reference& earlier) {
  reference.ceiling = {};
  reference.gauges = lowest({{}, {}, reference.gauges}, bound).gauges;
  reference.ceiling = exceeded(limits(reference), bound);
  const auto stays = [&](Figure figure) {
    return reference.ceiling.levels[figure][Statistic::typical].has_value();
  };
  if (stays(Figure::gpu) && !reference.kind_factor) {  // That factor is for its own clock.
    reference.sm_mhz = earlier.sm_mhz;
    reference.canaries_us[Canary::arithmetic] = earlier.canaries_us[Canary::arithmetic];
  }
  if (stays(Figure::overhead))
    reference.canaries_us[Canary::launch] = earlier.canaries_us[Canary::launch];
}

std::vector<Acceptance> accepted_since(const Entry& old, const Entry& now) {
  std::vector<Acceptance> known = old.accepted;
  std::vector<Acceptance> since;
  for (const Acceptance& each : now.accepted) {
    const auto match = std::find(known.begin(), known.end(), each);
    if (match == known.end()) {
      since.push_back(each);
    } else {
      known.erase(match);
    }
  }
  return since;
}

bool operator==(const Acceptance& a, const Acceptance& b) {
  return std::tie(a.date, a.commit, a.from_us, a.to_us) ==
         std::tie(b.date, b.commit, b.from_us, b.to_us);
}

}  // namespace paceline
