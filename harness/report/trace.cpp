#include "report/trace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "judge/trace.hpp"
#include "model/kernel_times.hpp"
#include "report/gauges.hpp"
#include "report/sites.hpp"
#include "report/what_changed.hpp"

namespace paceline {
namespace {

constexpr const char* kHeldWhole =
    "the library's work could not be told from the test's, so all of it is gated. Build with -g, "
    "or name the library's namespace with --source";
constexpr const char* kNotTimed =
    "kernel times were not judged: tests shared the GPU, now or in the recording, or their "
    "launches vary";
constexpr const char* kLeftOut =
    "some counts are not gated. The baseline names them as \"left_out\"";

/// As in `torch 2.8.0 -> 2.9.0`, of what both name.
std::string software_changes(const std::string& was, const std::string& is) {
  std::vector<std::string> changes;
  for (const std::string_view before : split(was, ',')) {
    const std::string_view name = trim(before).substr(0, trim(before).find(' ') + 1);
    for (const std::string_view now : split(is, ',')) {
      if (starts_with(trim(now), name) && trim(now) != trim(before))
        changes.push_back(fmt::format("{} -> {}", trim(before), trim(now).substr(name.size())));
    }
  }
  return join(changes, ", ");
}

std::string sizes(const std::vector<double>& dimensions) {
  std::vector<std::string> parts(dimensions.size());
  std::transform(dimensions.begin(), dimensions.end(), parts.begin(),
                 [](double size) { return fmt::format("{:.0f}", size); });
  return join(parts, "x");
}

std::string describe_time(const Finding& rise, const Reference& known, const Measurement& run) {
  const bool is_same = run.traced.kernels == known.traced.kernels;
  std::string text = fmt::format("{} {} -> {}", is_same ? noun_of(rise.gauge) : "all its GPU work",
                                 format_time(rise.baseline), format_time(rise.now.value_or(0)));
  for (const Kernel& kernel : run.kernels) {
    if (kernel_key(kernel.name) != rise.gauge) continue;
    if (!is_same) {
      text += (known.values.has(rise.gauge) ? ", most of all " : ", now with ") + kernel.name;
    } else if (run.traced.shapes != known.traced.shapes) {
      text += fmt::format("; launch shapes changed, and its grid is {}, its block {}",
                          sizes(kernel.grid), sizes(kernel.block));
    }
  }
  return text;
}

std::string describe_rise(const Finding& rise, const CaseResult& result) {
  const Reference& known = *result.reference;
  const Measurement& run = result.evidence.processes.back();
  if (kernel_of(rise.gauge)) return describe_time(rise, known, run);
  return describe_move(rise.gauge, rise.baseline, rise.now) +
         from_sites(gauge_of_sites(rise.gauge), known.sites, {&run});
}

/// What differs in a test whose costs have not risen.
std::string describe_change(const Reference& known, const Measurement& run) {
  std::vector<std::string> parts;
  for (const char* key : kTraceCounts) {
    const Number was = known.values.number(key);
    const double is = run.gauges.of(key).value_or(0);
    if (was && std::max(*was, is) > trace_limit(key, std::min(*was, is)) &&
        key != std::string_view(kDefaultStream))
      parts.push_back(describe_move(key, *was, is));
  }
  if (run.traced.kernels != known.traced.kernels) {
    parts.emplace_back("other kernels");
  } else if (run.traced.shapes != known.traced.shapes) {
    parts.emplace_back("other launch shapes");
  }
  return parts.empty() ? "it does what it did" : join(parts, ", ");
}

std::string cause_of_compared(const CaseResult& result) {
  const Measurement& run = result.evidence.processes.front();
  if (result.mismatch) return "measured otherwise than the baseline: " + describe(*result.mismatch);
  if (result.verdict == Verdict::new_case) return "pruned, and held to the baseline that they had";
  if (result.verdict == Verdict::skipped) return "no test was compared";
  if (result.verdict == Verdict::inconclusive) {
    return result.settled ? "most kernels are slower alike, so the GPU may be why"
                          : "a cost rose, but no second run confirmed that";
  }
  if (run.traced.test != result.reference->traced.test) {
    return result.findings.empty()
               ? "the test's source changed, so no rise fails it until an update"
               : "a cost rose, but the test's source changed too, so it is not gated";
  }
  if (result.verdict == Verdict::changed) return "other work, at no more cost";
  return result.is_paired ? "as in the reference build" : "within the baseline";
}

}  // namespace

void explain_trace(CaseResult& result) {
  if (const std::optional<Absence>& absence = result.evidence.absence) {
    const bool has_not_run = absence->skip != Skip::by_itself;
    result.cause = result.reason =
        has_not_run ? "in the baseline, but not in this run" : absence->reason;
    return;
  }
  const Measurement& run = result.evidence.processes.back();
  if (run.traced.is_whole) result.notes.emplace_back(kHeldWhole);
  if (!result.reference) {
    result.cause = result.reason = "no baseline on " + run.device.name;
    return;
  }
  const Reference& known = *result.reference;
  if (!run.kernels.empty() && (run.traced.is_untimed || !known.values.has(kBusyUs)))
    result.notes.emplace_back(kNotTimed);
  if (!left_out_of(known.values).empty()) result.notes.emplace_back(kLeftOut);
  result.cause = result.reason = cause_of_compared(result);
  if (result.verdict == Verdict::changed) result.reason = describe_change(known, run);
  for (const Finding& rise : result.findings)
    (&rise == result.findings.data() ? result.reason : result.details.emplace_back()) =
        describe_rise(rise, result);
  if (result.is_paired) result.notes.emplace_back("the reference build gave the verdict");
}

void name_findings(std::vector<CaseResult>& results) {
  std::map<std::string, std::pair<std::vector<std::string>, std::vector<std::string>>> by_culprit;
  for (const CaseResult& result : results) {
    if (result.culprit.empty()) continue;
    auto& [gauges, software] = by_culprit[result.culprit];
    for (const Finding& each : result.findings) {
      if (each.verdict == Verdict::regressed) add_once(gauges, each.gauge);
    }
    add_once(software, software_changes(result.reference->traced.software,
                                        result.evidence.processes.back().traced.software));
  }
  std::map<std::string, std::string> causes;
  for (const auto& [culprit, found] : by_culprit) {
    constexpr std::size_t kMostRises = 4;
    std::vector<std::string> rises;
    for (const std::string& key : in_table_order(found.first)) add_once(rises, cause_of(key));
    causes[culprit] = (found.second.empty() ? "" : "after " + found.second.front() + ", ") +
                      culprit + ": " + join(at_most(rises, kMostRises), ", ");
  }
  for (CaseResult& result : results) {
    if (!result.culprit.empty()) result.cause = causes[result.culprit];
  }
}

std::string count_traced(const Group& group) {
  const auto kernels =
      static_cast<std::size_t>(std::count_if(group.begin(), group.end(), [](auto* each) {
        return is_traced_kernel(each->name.value_or(""));
      }));
  std::vector<std::string> parts;
  if (kernels < group.size()) parts.push_back(count_of(group.size() - kernels, "test", "tests"));
  if (kernels > 0) parts.push_back(count_of(kernels, "kernel", "kernels"));
  return join(parts, " and ");
}

std::vector<std::string> describe_unjudged_traces(const Results& results) {
  std::map<std::string, Group> by_note;
  for (const CaseResult& result : results.cases) {
    if (!result.is_traced) continue;
    for (const std::string& note : result.notes) by_note[note].push_back(&result);
  }
  std::vector<std::string> lines;
  lines.reserve(by_note.size());
  for (const auto& [note, group] : by_note)
    lines.push_back("In " + count_traced(group) + ", " + note + ".");
  return lines;
}

std::string note_on_trace(const CaseResult& result, const Update& update) {
  switch (update.change) {
    case Change::added: {
      const std::vector<std::string> keys =
          update.recorded ? left_out_of(update.recorded->values) : std::vector<std::string>();
      return keys.empty() ? "" : "not gated, as ignored or unsteady: " + join(keys, ", ");
    }
    case Change::recounted:
      return result.verdict == Verdict::pass ? "the times of its kernels" : result.cause;
    case Change::unconfirmed:
    case Change::left:
      return result.verdict == Verdict::inconclusive
                 ? result.cause
                 : "it takes two runs to record a test, and this one failed when it ran again";
    case Change::missing:
      return result.cause + "; --prune removes them";
    case Change::failed:
      return result.evidence.absence ? result.evidence.absence->reason : result.cause;
    default:
      return result.culprit.empty() ? result.cause : "a cost rose in " + result.culprit;
  }
}

}  // namespace paceline
