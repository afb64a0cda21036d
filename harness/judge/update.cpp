#include "judge/update.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/amendment.hpp"
#include "judge/machine.hpp"
#include "judge/reference.hpp"

namespace paceline {
namespace {

Update without_change(Change change, std::string note) {
  Update update;
  update.change = change;
  update.note = std::move(note);
  return update;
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
  } else {
    amend(*entry, judgement, std::move(fresh), first.setup, rules, update);
  }
  return update;
}

}  // namespace paceline
