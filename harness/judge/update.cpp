#include "judge/update.hpp"

#include <algorithm>

#include "judge/machine.hpp"
#include "judge/reference.hpp"
#include "model/statistics.hpp"
#include "model/text.hpp"

namespace paceline {
namespace {

Update without_change(Change change, std::string note) {
  Update update;
  update.change = change;
  update.note = std::move(note);
  return update;
}

Acceptance acceptance(const UpdateRules& rules, const Update& update) {
  return {rules.accept, rules.date, rules.commit, update.from_us, update.to_us, {}};
}

Update plan_unmeasured(const CaseResult& result, const Entry* entry, const UpdateRules& rules) {
  if (result.verdict == Verdict::error) return without_change(Change::failed, result.reason);
  if (result.verdict != Verdict::missing)
    return without_change(Change::not_measured, result.reason);
  Update update =
      without_change(Change::missing, result.reason + "; `rename` keeps it, --prune removes it");
  update.from_us = main_time_us(entry->references.front());
  if (!rules.prune) return update;
  update.change = rules.accept.empty() ? Change::refused : Change::pruned;
  update.note = rules.accept.empty() ? "--prune would remove it" : rules.accept;
  if (!rules.accept.empty()) update.removal = acceptance(rules, update);
  return update;
}

bool is_unoptimized(const Measurement& process) {
  return process.unoptimized || lower_case(process.setup.build_type) == "debug";
}

/// Why these processes make no reference; empty if they do.
std::string inconsistency(const Processes& processes) {
  const Measurement& first = *processes.front();
  for (const Measurement* process : processes) {
    const std::string difference = setup_difference(first.setup, *process);
    if (!difference.empty()) return "its processes were not measured alike: " + difference;
    if (main_metric(process->samples_us) != main_metric(first.samples_us)) {
      return "its processes do not have the same metrics";
    }
  }
  return {};
}

std::string remarks_on(const Reference& reference, const Measurement& process) {
  const std::vector<double>& medians = reference.medians_us[main_metric(reference.medians_us)];
  const bool on_host = is_host_time(reference.medians_us, Metric::wall);
  const std::vector<Mode> modes = split_into_modes(medians, on_host ? 0 : gpu_floor_us(process));
  std::vector<std::string> remarks;
  if (modes.size() > 1) {
    std::vector<std::string> times(modes.size());
    std::transform(modes.begin(), modes.end(), times.begin(),
                   [](const Mode& mode) { return format_time(mode.median_us); });
    remarks.push_back((modes.size() == 2 ? "two" : std::to_string(modes.size())) +
                      " modes: " + join(times, ", "));
  }
  if (medians.size() < kProcesses)
    remarks.push_back("from only " + count_of(medians.size(), "process", "processes"));
  if (!process.timer_note.empty()) remarks.push_back("timed by events: " + process.timer_note);
  return join(remarks, "; ");
}

void take_counts(Reference& kept, const Reference& fresh) {
  kept.counts = fresh.counts;
  kept.kernels = fresh.kernels;
}

/// Takes the metrics that gained and keeps the others, so that nothing creeps up.
void take_gains(Reference& kept, const Reference& fresh,
                const std::vector<Comparison>& comparisons) {
  for (const Comparison& comparison : comparisons) {
    const Metric metric = comparison.metric;
    // Wall time holds the others, and falls with them.
    const bool follows = metric == Metric::wall &&
                         median(fresh.medians_us[metric]) < median(kept.medians_us[metric]);
    if (comparison.verdict == Verdict::faster || follows)
      kept.medians_us[metric] = fresh.medians_us[metric];
  }
  take_counts(kept, fresh);
  kept.origin = fresh.origin;
}

/// Changes an entry that exists.
class Amendment {
 public:
  Amendment(const Entry& entry, const Judgement& judgement, Reference fresh, Update& update)
      : entry_(entry),
        judgement_(judgement),
        update_(update),
        kinship_(judgement.kinship.value_or(find_kin(entry, fresh.canaries_us))),
        nearest_(entry.references[kinship_.reference]),
        fresh_(std::move(fresh)) {
    update_.from_us = main_time_us(nearest_);
  }

  void with_consent(const Setup& setup, const UpdateRules& rules) {
    const CaseResult& result = judgement_.result;
    if (rules.accept.empty()) {
      update_.change = Change::refused;
      update_.details = result.details;
      update_.note =
          result.verdict == Verdict::incomparable ? result.reason : "--refresh would replace it";
      if (result.verdict == Verdict::regressed) {
        const Comparison& slow = result.comparisons.front();
        update_.note = std::string(name_of(slow.metric)) +
                       " is slower: " + format_time(slow.baseline_us) + " -> " +
                       format_time(slow.now_us);
      }
      return;
    }
    const bool done_before =
        !entry_.accepted.empty() && entry_.accepted.back().reason == rules.accept &&
        nearest_.medians_us.values == fresh_.medians_us.values && result.verdict == Verdict::pass;
    if (done_before) return;
    Entry& entry = begin(Change::accepted);
    entry.setup = setup;
    entry.accepted.push_back(acceptance(rules, update_));
    carry_extras(nearest_, fresh_);
    if (result.verdict != Verdict::pass) {
      entry.references = {fresh_};  // The other kinds' times are those of other code.
    } else if (kinship_.familiar) {
      entry.references[kinship_.reference] = fresh_;
    } else {
      entry.references.push_back(fresh_);
    }
  }

  void without_consent() {
    const CaseResult& result = judgement_.result;
    const bool on_gpu = !is_host_time(fresh_.medians_us, Metric::wall);
    if (result.verdict == Verdict::inconclusive &&
        (kinship_.familiar || !judgement_.card_excuses_all)) {
      update_.change = Change::disturbed;
      update_.note = "slow, but " + result.reason;
    } else if (on_gpu && kinship_.slower_by > kSlowestKind) {
      update_.change = Change::disturbed;
      update_.note = "the canaries are too slow for a kind of card (" + kinship_.difference + ")";
    } else if (result.verdict == Verdict::faster && !result.unstable) {
      carry_extras(nearest_, fresh_);
      Reference reference = kinship_.familiar ? nearest_ : fresh_;
      take_gains(reference, fresh_, result.comparisons);
      begin(Change::faster).references = {reference};
    } else if (!kinship_.familiar) {
      begin(Change::new_kind).references.push_back(fresh_);
      update_.note =
          "canaries: " + kinship_.difference + (update_.note.empty() ? "" : "; " + update_.note);
    } else if (judgement_.counts_changed) {
      carry_extras(nearest_, fresh_);
      take_counts(begin(Change::recounted).references[kinship_.reference], fresh_);
      update_.details = result.details;
    }
  }

 private:
  Entry& begin(Change change) {
    update_.change = change;
    return update_.entry.emplace(entry_);
  }

  const Entry& entry_;
  const Judgement& judgement_;
  Update& update_;
  Kinship kinship_;
  const Reference& nearest_;
  Reference fresh_;
};

}  // namespace

double main_time_us(const Reference& reference) {
  return median(reference.medians_us[main_metric(reference.medians_us)]);
}

bool needs_more_to_record(const std::vector<Measurement>& processes) {
  if (is_unoptimized(processes.front())) return false;
  const std::size_t fit = select_fit(processes, {}).processes.size();
  const bool hopeless = processes.size() >= kProcesses && fit < 2;
  return fit < kProcesses && processes.size() < 2 * kProcesses && !hopeless;
}

Update plan_update(const std::vector<Measurement>& processes, const Entry* entry,
                   const UpdateRules& rules) {
  Policy policy = rules.policy;
  policy.budgets = false;  // A budget is the test's own, and no baseline changes it.
  const Judgement judgement = judge(processes, entry, policy);
  const CaseResult& result = judgement.result;
  if (!result.time_us) return plan_unmeasured(result, entry, rules);
  if (std::any_of(processes.begin(), processes.end(), is_unoptimized)) {
    return without_change(
        Change::failed,
        "an unoptimized build is not recorded. Configure with -DCMAKE_BUILD_TYPE=Release");
  }

  Update update;
  update.to_us = result.time_us;
  if (judgement.kinship)
    update.from_us = main_time_us(entry->references[judgement.kinship->reference]);
  if (!rules.refresh && !wants_update(judgement)) return update;

  // A refresh is how a baseline moves to a lower clock that has come to stay.
  const bool knows_clock = judgement.kinship && !rules.refresh;
  const FitProcesses fit = select_fit(
      processes, knows_clock ? entry->references[judgement.kinship->reference].sm_mhz : Number());
  const bool needs_consent = rules.refresh || result.verdict == Verdict::regressed ||
                             result.verdict == Verdict::incomparable;
  const std::size_t enough = policy.sequence == Sequence::given
                                 ? processes.size() / 2 + 1
                                 : std::min<std::size_t>(processes.size(), 5);
  if (fit.processes.size() < enough) {
    const bool refused = entry != nullptr && needs_consent && rules.accept.empty();
    update.change = refused ? Change::refused : Change::disturbed;
    update.note = fit.obstacle;
    return update;
  }
  if (const std::string fault = inconsistency(fit.processes); !fault.empty())
    return without_change(Change::failed, fault);

  const Measurement& first = *fit.processes.front();
  Reference fresh = make_reference(fit.processes, rules.date, rules.commit);
  update.to_us = main_time_us(fresh);
  update.note = remarks_on(fresh, first);
  if (entry == nullptr) {
    update.change = Change::added;
    update.entry = Entry{first.setup, {}, {}, {std::move(fresh)}, {}};
  } else if (needs_consent) {
    Amendment(*entry, judgement, std::move(fresh), update).with_consent(first.setup, rules);
  } else {
    Amendment(*entry, judgement, std::move(fresh), update).without_consent();
  }
  return update;
}

}  // namespace paceline
