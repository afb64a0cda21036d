#include "judge/amendment.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/machine.hpp"
#include "judge/reference.hpp"

namespace paceline {
namespace {

void take_counts(Reference& kept, const Reference& fresh) {
  kept.counts = fresh.counts;
  kept.kernels = fresh.kernels;
}

/// Takes a metric's times, with the clock and the canaries that they were measured under.
void take_metric(Reference& kept, const Reference& fresh, Metric metric) {
  kept.medians_us[metric] = fresh.medians_us[metric];
  if (metric == Metric::gpu) kept.sm_mhz = fresh.sm_mhz;
  if (metric != Metric::wall) return;
  for (const Canary canary : {Canary::launch, Canary::cpu, Canary::memory})
    kept.canaries_us[canary] = fresh.canaries_us[canary];
}

double slowest_us(const Reference& reference, Metric metric) {
  const std::vector<double>& medians = reference.medians_us[metric];
  return medians.empty() ? 0 : *std::max_element(medians.begin(), medians.end());
}

class Amendment {
 public:
  Amendment(const Entry& entry, const Judgement& judgement, Reference fresh,
            const UpdateRules& rules, Update& update)
      : entry_(entry),
        judgement_(judgement),
        result_(judgement.result),
        rules_(rules),
        update_(update),
        kinship_(judgement.kinship.value_or(find_kin(entry, fresh.canaries_us))),
        nearest_(entry.references[kinship_.reference]),
        fresh_(std::move(fresh)) {
    update_.from_us = main_time_us(nearest_);
  }

  void make(const Setup& setup) {
    const bool is_worse =
        result_.verdict == Verdict::regressed || result_.verdict == Verdict::incomparable;
    const std::size_t had = nearest_.medians_us[main_metric(nearest_.medians_us)].size();
    const std::size_t has = fresh_.medians_us[main_metric(fresh_.medians_us)].size();
    if (!is_worse && has < std::min(had, kConfirmations)) {
      update_.change = Change::unconfirmed;
      update_.note = "it takes three processes to change a baseline; a strict check leaves seven";
    } else if (is_worse || rules_.refresh || gain_raises_a_limit()) {
      with_consent(setup);
    } else {
      without_consent();
    }
  }

 private:
  bool gained(Metric metric) const {
    return std::any_of(result_.comparisons.begin(), result_.comparisons.end(),
                       [&](const Comparison& each) {
                         return each.metric == metric && each.verdict == Verdict::faster;
                       });
  }

  /// Most processes can gain while the slowest, which sets the limit, loses.
  bool gain_raises_a_limit() const {
    const auto metrics = every<Metric>();
    return kinship_.familiar && std::any_of(metrics.begin(), metrics.end(), [&](Metric metric) {
             return gained(metric) && slowest_us(fresh_, metric) > slowest_us(nearest_, metric);
           });
  }

  void refuse() {
    update_.change = Change::refused;
    update_.details = result_.details;
    if (result_.verdict == Verdict::regressed) {
      const Comparison& slow = result_.comparisons.front();
      update_.note = std::string(name_of(slow.metric)) +
                     " is slower: " + format_time(slow.baseline_us) + " -> " +
                     format_time(slow.now_us);
    } else if (result_.verdict == Verdict::incomparable) {
      update_.note = result_.reason;
    } else {
      update_.note = rules_.refresh ? "--refresh would replace it"
                                    : "faster, but its slowest process is slower";
    }
  }

  void with_consent(const Setup& setup) {
    if (rules_.accept.empty()) return refuse();
    const Acceptance* last = entry_.accepted.empty() ? nullptr : &entry_.accepted.back();
    const bool same_consent = last != nullptr && last->reason == rules_.accept &&
                              last->date == rules_.date && last->commit == rules_.commit;
    if (same_consent && result_.verdict == Verdict::pass &&
        nearest_.medians_us.values == fresh_.medians_us.values)
      return;

    Entry& entry = begin(Change::accepted);
    // Another card of the fleet has just recorded the same change, or the code has not changed.
    const bool others_hold = result_.verdict == Verdict::pass ||
                             (!kinship_.familiar && result_.verdict != Verdict::incomparable &&
                              (same_consent || result_.verdict == Verdict::inconclusive));
    if (!(same_consent && others_hold && !kinship_.familiar)) {
      Acceptance& given = entry.accepted.emplace_back(acceptance(rules_, update_));
      if (main_metric(fresh_.medians_us) == Metric::gpu && slowest_us(fresh_, Metric::transfer) > 0)
        given.to_transfer_us = median(fresh_.medians_us[Metric::transfer]);
      if (slowest_us(fresh_, Metric::wall) > 0)
        given.to_wall_us = median(fresh_.medians_us[Metric::wall]);
    }
    entry.setup = setup;
    carry_extras(nearest_, fresh_);
    if (!others_hold) {
      keep_only(fresh_);
    } else if (kinship_.familiar) {
      entry.references[kinship_.reference] = fresh_;
    } else {
      entry.references.push_back(fresh_);
    }
  }

  void without_consent() {
    const bool on_gpu = !is_host_time(fresh_.medians_us, Metric::wall);
    if (result_.verdict == Verdict::inconclusive &&
        (kinship_.familiar || !judgement_.card_excuses_all)) {
      update_.change = Change::disturbed;
      update_.note = "slow, but " + result_.reason;
    } else if (on_gpu && kinship_.slower_by > kSlowestKind) {
      update_.change = Change::disturbed;
      update_.note = "the canaries are too slow for a kind of card (" + kinship_.difference + ")";
    } else if (!kinship_.familiar) {
      begin(Change::new_kind).references.push_back(fresh_);
      remark("canaries: " + kinship_.difference);
    } else if (result_.verdict == Verdict::faster) {
      take_gains();
    } else if (judgement_.counts_changed) {
      carry_extras(nearest_, fresh_);
      Reference& kept = begin(Change::recounted).references[kinship_.reference];
      take_counts(kept, fresh_);
      if (kept.medians_us[Metric::wall].empty()) take_metric(kept, fresh_, Metric::wall);
      update_.details = result_.details;
    }
  }

  /// Takes the metrics that gained and keeps the others, so that nothing creeps up.
  void take_gains() {
    carry_extras(nearest_, fresh_);
    Reference kept = nearest_;
    for (const Metric metric : every<Metric>()) {
      // Wall time holds the others, and falls with them.
      const bool follows =
          metric == Metric::wall && slowest_us(fresh_, metric) < slowest_us(kept, metric);
      if (gained(metric) || follows) take_metric(kept, fresh_, metric);
    }
    take_counts(kept, fresh_);
    kept.origin = fresh_.origin;
    begin(Change::faster).references[kinship_.reference] = kept;
    if (gained(main_metric(nearest_.medians_us))) {
      keep_only(kept);
    } else {
      remark("only " + std::string(name_of(result_.comparisons.front().metric)) + " time gained");
    }
  }

  /// The other kinds' times are those of other code.
  void keep_only(const Reference& reference) {
    update_.entry->references = {reference};
    if (entry_.references.size() > 1 || !kinship_.familiar)
      remark("other kinds of card must record it again");
  }

  void remark(const std::string& text) {
    update_.note = text + (update_.note.empty() ? "" : "; " + update_.note);
  }

  Entry& begin(Change change) {
    update_.change = change;
    return update_.entry.emplace(entry_);
  }

  const Entry& entry_;
  const Judgement& judgement_;
  const CaseResult& result_;
  const UpdateRules& rules_;
  Update& update_;
  Kinship kinship_;
  const Reference& nearest_;
  Reference fresh_;
};

}  // namespace

Acceptance acceptance(const UpdateRules& rules, const Update& update) {
  return {rules.accept, rules.date, rules.commit, update.from_us, update.to_us, {}, {}, {}};
}

void amend(const Entry& entry, const Judgement& judgement, Reference fresh, const Setup& setup,
           const UpdateRules& rules, Update& update) {
  Amendment(entry, judgement, std::move(fresh), rules, update).make(setup);
}

}  // namespace paceline
