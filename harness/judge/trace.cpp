#include "judge/trace.hpp"

#include <algorithm>
#include <set>

#include "judge/trace_times.hpp"
#include "model/kernel_times.hpp"

namespace paceline {
namespace {

bool is_loss(std::string_view reason) { return reason == kNoCallSeen || reason == kNoneIsLibrarys; }

bool is_of_whole_test(std::string_view key) {
  return key == kPeakBytes || key == kPoolBytes || key == kPoolPeakBytes;
}

const Measurement& cheapest_run(const std::vector<Measurement>& runs, std::string_view key) {
  // Of equals the last, which has the fewest first-use costs.
  return *std::min_element(runs.rbegin(), runs.rend(),
                           [&](auto& a, auto& b) { return a.gauges.of(key) < b.gauges.of(key); });
}

Values least_counts(const std::vector<Measurement>& runs) {
  Values least;
  for (const char* key : kTraceCounts)
    least[key] = {cheapest_run(runs, key).gauges.of(key).value_or(0)};
  return least;
}

/// Adds the counts that rose. Returns whether any other is not as it was.
bool judge_counts(const Reference& reference, const std::vector<Measurement>& runs,
                  CaseResult& result) {
  const Values& known = reference.values;
  const Values now = least_counts(runs);
  const Number operations = operations_of(known);
  const double more = operations ? operations_of(now).value_or(0) - *operations : 1;
  bool has_moved = false;
  for (const char* key : kTraceCounts) {
    const Number was = known.number(key);
    const double is = now.number(key).value_or(0);
    if (!was || is_ignored(runs.front(), key)) continue;
    const double limit = trace_limit(key, *was);
    has_moved = has_moved || is > limit || *was > trace_limit(key, is);
    if (is <= limit || (is_operation_count(key) && more <= 0)) continue;
    // New work on the default stream is new work first. It fails by its own count.
    if (key == std::string_view(kDefaultStream) && (operations ? is - *was <= more : *was > 0))
      continue;
    if (key == std::string_view(kPoolBytes) && runs.back().traced.is_repeat &&
        are_tensors_the_tests(reference, runs.back().sites, runs.back().traced))
      continue;
    result.add({key, Verdict::regressed, is, *was, limit});
  }
  return has_moved;
}

/// The function that added most to a gauge; empty if the trace names none.
std::string culprit_of(const Finding& rise, const Reference& reference,
                       const std::vector<Measurement>& runs) {
  const bool is_time = kernel_of(rise.gauge).has_value();
  const std::string gauge = gauge_of_sites(rise.gauge);
  std::map<std::string, double> rises;
  for (const Site& site : (is_time ? runs.back() : cheapest_run(runs, rise.gauge)).sites) {
    if (is_time ? site.gauge == kKernelLaunches && kernel_key(site.call) == rise.gauge
                : site.gauge == gauge)
      rises[site.function] += site.count;
  }
  for (const Site& site : reference.sites) {
    if (site.gauge == gauge) rises[site.function] -= site.count;
  }
  const auto most = std::max_element(rises.begin(), rises.end(),
                                     [](auto& a, auto& b) { return a.second < b.second; });
  return most == rises.end() || most->second <= 0 ? "" : most->first;
}

/// More work takes more memory and time, so those are blamed only where they rose alone.
std::string culprit_of(const CaseResult& result, const Reference& reference,
                       const std::vector<Measurement>& runs) {
  const auto rank_of = [](const Finding& each) {
    return kernel_of(each.gauge) ? 2 : static_cast<int>(is_of_whole_test(each.gauge));
  };
  std::map<int, std::set<std::string>> by_rank;
  for (const Finding& each : result.findings) {
    if (each.verdict != Verdict::regressed) continue;
    const std::string function = culprit_of(each, reference, runs);
    std::set<std::string>& names = by_rank[rank_of(each) + (function.empty() ? 3 : 0)];
    names.insert(function.empty() ? each.gauge : function);
  }
  const std::set<std::string>& first = by_rank.begin()->second;
  return join({first.begin(), first.end()}, ", ");
}

std::optional<Mismatch> newly_ignored(const Values& known, const Measurement& run) {
  Mismatch mismatch{{Aspect::gauges}, run.setup, run.setup, {}, {}, run.limits};
  for (const auto& each : known) {
    if (is_ignored(run, each.first)) mismatch.dropped.push_back(each.first);
  }
  return mismatch.dropped.empty() ? std::nullopt : std::optional(mismatch);
}

Verdict compare_trace(const Reference& reference, const std::vector<Measurement>& runs,
                      const Policy& policy, CaseResult& result) {
  const Traced& was = reference.traced;
  const auto is_alike = [&](const Measurement& run) {
    return run.traced.kernels == was.kernels && run.traced.shapes == was.shapes;
  };
  const bool has_changed =
      judge_counts(reference, runs, result) ||
      (operations_of(reference.values) && std::none_of(runs.begin(), runs.end(), is_alike));

  if (runs.front().traced.test != was.test) {
    for (Finding& each : result.findings) each.verdict = Verdict::changed;
    result.is_optional = !result.findings.empty();
    return Verdict::changed;
  }
  for (const KernelReading& each : read_kernels(reference, runs, policy.tolerance_percent)) {
    const Verdict verdict = (policy.suite_times == nullptr ? SuiteTimes().verdict_on(each)
                                                           : policy.suite_times->verdict_on(each));
    if (verdict != Verdict::pass)
      result.add({each.key, verdict, each.now_us, each.baseline_us, each.limit_us});
  }
  if (result.findings.empty()) return has_changed ? Verdict::changed : Verdict::pass;
  result.settled = runs.size() > 1;
  for (Finding& each : result.findings) {
    each.slow_processes = static_cast<double>(runs.size());
    if (!result.settled) each.verdict = Verdict::inconclusive;
  }
  if (result.findings.front().verdict == Verdict::regressed)
    result.culprit = culprit_of(result, reference, runs);
  return result.findings.front().verdict;
}

}  // namespace

double trace_limit(std::string_view key, double number) {
  const Gauge& gauge = gauge_of(key);
  return gauge.unit == Unit::count ? number : upper_limit(number, gauge.tolerance);
}

double librarys_tensor_bytes(const std::vector<Site>& sites) {
  double bytes = 0;
  for (const Site& each : sites) bytes += each.gauge == kPoolPeakBytes ? each.count : 0;
  return bytes;
}

bool are_tensors_the_tests(const Reference& known, const std::vector<Site>& sites,
                           const Traced& now) {
  const double was = librarys_tensor_bytes(known.sites);
  // An extension that a test calls directly is on no stack of Python's.
  return (was > 0 || now.software != known.traced.software) &&
         librarys_tensor_bytes(sites) <= was + gauge_of(kPoolBytes).tolerance.floor;
}

Number operations_of(const Values& values) {
  double sum = 0;
  for (const char* key : kOperationCounts) {
    if (!values.has(key)) return std::nullopt;
    sum += values.of(key).front();
  }
  return sum;
}

CaseResult judge_trace(const Evidence& evidence, const Case* entry, const Policy& policy) {
  CaseResult result;
  result.verdict = Verdict::new_case;
  if (entry == nullptr) return result;
  const Reference& reference = entry->references.front();
  result.kind.emplace().familiar = true;
  result.verdict = compare_trace(reference, evidence.processes, policy, result);
  if (result.verdict != Verdict::regressed)
    result.mismatch = newly_ignored(reference.values, evidence.processes.front());
  result.is_by_edit = result.mismatch.has_value();
  if (result.mismatch) result.verdict = Verdict::incomparable;
  result.has_precedent = entry->is_precedent;
  if (result.has_precedent && result.verdict >= Verdict::changed)
    result.verdict = Verdict::new_case;
  return result;
}

void excuse_comings_and_goings(std::vector<CaseResult>& results) {
  const auto is_test = [](const CaseResult& each) {
    return each.name && !is_traced_kernel(*each.name);
  };
  const bool has_compared = std::any_of(results.begin(), results.end(), [&](auto& each) {
    return is_test(each) && was_compared(each);
  });
  const bool has_tests = std::any_of(results.begin(), results.end(), is_test);
  for (CaseResult& each : results) {
    each.is_traced = true;
    const std::optional<Absence>& absence = each.evidence.absence;
    if (absence) each.is_by_edit = false;
    const bool comes_or_goes =
        each.verdict == Verdict::new_case ||
        (each.verdict == Verdict::missing && absence && !is_loss(absence->reason)) ||
        (each.verdict == Verdict::unavailable && each.name && !each.reference);
    each.is_optional =
        (has_compared || (each.name && !is_test(each))) && (each.is_optional || comes_or_goes);
    if (has_tests && !has_compared && each.verdict >= Verdict::changed && is_gated(each.verdict))
      each.verdict = is_test(each) ? Verdict::incomparable : Verdict::skipped;
  }
}

}  // namespace paceline
