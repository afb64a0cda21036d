#include "baseline/trace_record.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "baseline/log.hpp"
#include "baseline/record.hpp"
#include "judge/trace.hpp"
#include "judge/trace_times.hpp"

namespace paceline {
namespace {

/// The highest of a count, if the runs agree on it.
Number agreed(const Processes& runs, const char* key) {
  const auto [low, high] = std::minmax_element(runs.begin(), runs.end(), [&](auto* a, auto* b) {
    return a->gauges.of(key) < b->gauges.of(key);
  });
  const double most = (*high)->gauges.of(key).value_or(0);
  return most <= trace_limit(key, (*low)->gauges.of(key).value_or(0)) ? most : Number();
}

/// Those without first-use costs, if they are enough to hold against each other.
Processes steady_runs(const std::vector<Measurement>& runs) {
  Processes repeats;
  for (const Measurement& run : runs) {
    if (run.traced.is_repeat) repeats.push_back(&run);
  }
  return repeats.size() > 1 ? repeats : all_of(runs);
}

/// A time is stored with the spread of its runs on top.
void add_kernel_times(const std::vector<Measurement>& runs, Values& values) {
  std::map<std::string, std::vector<double>> times_us;
  for (const Measurement& run : runs) {
    if (run.traced.kernels != runs.back().traced.kernels) continue;
    for (const auto& [key, time_us] : kernel_gauges(run))
      times_us[key].push_back(time_us.value_or(0));
  }
  for (const auto& [key, each] : times_us) {
    if (each.size() < 2 || is_ignored(runs.front(), key)) continue;
    const auto [low, high] = std::minmax_element(each.begin(), each.end());
    values[key] = {round_to_digits(2 * *high - *low, 3)};
  }
}

/// Lines and calls change with every edit. A function's share of each gauge finds a culprit.
/// Where it serves several of the library's entry points, each of those has its own share.
std::vector<Site> sites_by_function(const Measurement& run, const Values& values) {
  const bool has_one_stream = values.number(kDefaultStream) == operations_of(values);
  std::map<std::pair<std::string, std::string>, std::map<std::string, double>> counts;
  for (const Site& site : run.sites) {
    if (values.has(site.gauge) && !(has_one_stream && site.gauge == kDefaultStream))
      counts[{site.gauge, site.function}][site.entry] += site.count;
  }
  std::vector<Site> sites;
  for (const auto& [key, by_entry] : counts) {
    for (const auto& [entry, count] : by_entry)
      sites.push_back({key.first, {}, key.second, {}, count, by_entry.size() > 1 ? entry : ""});
  }
  return sites;
}

bool is_kernel_time(const std::string& key) { return key == kBusyUs || kernel_of(key); }

/// Times of the same kernels stay but for a clear gain, or noise would lower them with each update.
/// Other kernels get no more than the old ones had.
void keep_kernel_times(const Reference& known, Reference& next) {
  const Number was_us = known.values.number(kBusyUs);
  const Number is_us = next.values.number(kBusyUs);
  if (!was_us) return;
  // Without times, it must still be known later that the old ones are of other kernels.
  if (!is_us) next.traced.kernels = known.traced.kernels;
  const bool is_alike = known.traced.kernels == next.traced.kernels;
  const bool has_gained = is_us && *was_us > trace_limit(kBusyUs, *is_us);
  const double share = is_us > was_us ? *was_us / is_us.value_or(1) : 1;
  for (auto& [key, time_us] : next.values) {
    if (is_kernel_time(key)) time_us = {round_to_digits(share * time_us.front(), 3)};
  }
  for (const auto& [key, time_us] : known.values) {
    if (!is_kernel_time(key) || (!is_alike && key != kBusyUs)) continue;
    const Level& own_us = next.values.of(key);
    if (!has_gained || own_us.empty() || time_us < own_us) next.values[key] = time_us;
  }
}

/// Else the library's share could creep up, by a little with each update.
void keep_tensor_bytes(const Reference& known, Reference& next) {
  const double share = librarys_tensor_bytes(known.sites) / librarys_tensor_bytes(next.sites);
  for (Site& each : next.sites) {
    if (each.gauge == kPoolPeakBytes && share < 1) each.count = std::floor(share * each.count);
  }
}

/// What a plain update makes of a test whose source is the same: no cost rises.
Reference at_no_more_cost(const Reference& known, Reference next, bool is_of_kernel) {
  const bool has_traded =
      operations_of(next.values) && operations_of(next.values) <= operations_of(known.values);
  for (const char* key : kTraceCounts) {
    const Number was = known.values.number(key);
    const Number is = next.values.number(key);
    if (!was || (has_traded && is_operation_count(key))) continue;
    if (key == std::string_view(kPoolBytes) && is > trace_limit(key, *was) &&
        are_tensors_the_tests(known, next.sites, next.traced))
      continue;
    // A subset of the tests may not show a kernel at its worst.
    if (!is || is_of_kernel || *was <= trace_limit(key, *is)) next.values[key] = {*was};
  }
  keep_kernel_times(known, next);
  keep_tensor_bytes(known, next);
  return next;
}

}  // namespace

bool needs_another_run(const std::vector<Measurement>& runs) {
  const auto differs = [&](const char* key) { return !agreed(all_of(runs), key); };
  return runs.size() < 2 || (runs.size() == 2 && runs.back().traced.is_repeat &&
                             (std::any_of(kTraceCounts.begin(), kTraceCounts.end(), differs) ||
                              runs.front().traced.kernels != runs.back().traced.kernels));
}

Reference make_trace_reference(const std::vector<Measurement>& runs) {
  Reference reference;
  reference.kind = kind_of({});
  const Processes steady = steady_runs(runs);
  for (const char* key : kTraceCounts) {
    const Number count = agreed(steady, key);
    if (count && !is_ignored(runs.front(), key)) reference.values[key] = {*count};
  }
  if (!is_traced_kernel(runs.front().name)) add_kernel_times(runs, reference.values);
  reference.sites = sites_by_function(runs.back(), reference.values);
  reference.traced = runs.back().traced;
  reference.traced.is_repeat = reference.traced.is_untimed = false;
  return reference;
}

Need need_of_trace(const CaseResult& result, const std::vector<Measurement>& runs) {
  if (!result.reference) return Need::first_baseline;
  const Verdict compared = verdict_by_baseline(result);
  if (compared <= Verdict::incomparable) return Need::slower;
  if (compared == Verdict::inconclusive) return Need::better_machine;
  const Reference& known = *result.reference;
  const Measurement& first = runs.front();
  const Number time_us = kernel_gauges(first).of(kBusyUs);
  const Number known_us = known.values.number(kBusyUs);
  const bool has_lower_time = !first.kernels.empty() && time_us &&
                              first.traced.kernels == known.traced.kernels &&
                              (!known_us || *known_us > trace_limit(kBusyUs, *time_us));
  const bool is_other = result.verdict == Verdict::changed || has_lower_time ||
                        first.traced.test != known.traced.test ||
                        first.traced.block != known.traced.block;
  return is_other ? Need::gauges : Need::nothing;
}

Change plan_trace(const CaseResult& result, const Case* entry, const UpdateRules& rules,
                  Update& update) {
  const std::vector<Measurement>& runs = result.evidence.processes;
  if (entry != nullptr && rules.consent.refresh) update.need = Need::refresh;
  const bool has_consent = rules.consent.covers(update.need);
  if (rules.failed_pairs && !rules.consent.covers(Need::slower)) return Change::refused;
  if (update.need == Need::nothing) return Change::unchanged;
  update.is_stale = rules.is_stale && !(has_consent && needs_reason(update.need));
  if (update.is_stale || (needs_reason(update.need) && !has_consent)) return Change::refused;
  // A check does not run a test again only for its times.
  if (runs.size() < 2 && update.need == Need::gauges && result.verdict == Verdict::pass)
    return Change::unchanged;
  if (update.need == Need::better_machine || runs.size() < 2) return Change::unconfirmed;

  Reference& next = update.recorded.emplace(make_trace_reference(runs));
  if (entry == nullptr) {
    update.entry = Case{{}, runs.front().setup, {}, {next}};
    return Change::added;
  }
  const Reference& known = entry->references.front();
  inherit(known, next);
  LogRow row{rules.origin.date, rules.origin.commit, {}, {}, known.kind};
  if (needs_reason(update.need)) {
    row.reason = rules.consent.reason.value_or("");
  } else if (next.traced.test != known.traced.test) {
    row.proof = "the test changed";
  } else {
    row.proof = "other work at the same cost";
    next = at_no_more_cost(known, std::move(next), is_traced_kernel(runs.front().name));
  }
  row.values = risen_values(limits(known), next);
  const auto has_risen = [&](const char* key) { return row.values.has(key); };
  if (std::any_of(kOperationCounts.begin(), kOperationCounts.end(), has_risen)) {
    for (const char* key : kOperationCounts) row.values[key] = next.values.of(key);
  }
  Case changed = *entry;
  changed.references = {next};
  if (!row.values.empty() || row.proof.empty()) changed.log.push_back(row);
  if (changed == *entry) return Change::unchanged;
  update.entry = std::move(changed);
  return row.proof.empty() ? Change::accepted : Change::recounted;
}

bool is_proven_by_trace(const LogRow& row, const Limits& bound, const Reference& before,
                        const Reference& now) {
  if (before.traced.test.empty() || now.traced.test.empty()) return false;
  if (before.traced.test != now.traced.test) return true;
  Values allowed;
  allowed.insert(bound.begin(), bound.end());
  const Number operations = operations_of(row.values);
  const bool has_traded = operations && operations <= operations_of(allowed);
  return !row.values.empty() && std::all_of(row.values.begin(), row.values.end(), [&](auto& each) {
    return each.first == kPoolBytes
               ? are_tensors_the_tests(before, now.sites, now.traced)
               : has_traded && (is_operation_count(each.first) || kernel_of(each.first));
  });
}

}  // namespace paceline
