#include "model/verdict.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/schema.hpp"

namespace paceline {

// Results hold a case's findings as "comparisons" of medians, "excesses" of other gauges, and one
// "ratio" of pairs.

struct AsComparison : Finding {};
struct AsExcess : Finding {};
struct AsRatio : Finding {};

template <class A>
void metric_field(A& a, Finding& value) {
  Metric metric = metric_of(value.gauge);
  a.required("metric", metric);
  value.gauge = key_of(metric);
}

template <class A>
void fields(A& a, AsComparison& value) {
  metric_field(a, value);
  a.required("verdict", value.verdict);
  a.required("now_us", value.now, json::Range::any);
  a.required("baseline_us", value.baseline, json::Range::any);
  a.required("lower_us", value.lower, json::Range::any);
  a.required("limit_us", value.limit, json::Range::any);
  a.required("slow_processes", value.slow_processes);
}

template <class A>
void fields(A& a, AsExcess& value) {
  std::string counter = counter_of(value.gauge).value_or("");
  std::string gauge = counter.empty() ? value.gauge : "";
  a.optional("gauge", gauge);
  a.optional("counter", counter);
  // A later version's gauge reads as a counter of that name.
  value.gauge = find_gauge(gauge) == nullptr ? kCounter + gauge + counter : gauge;
  a.required("verdict", value.verdict);
  a.required("now", value.now, json::Range::any);
  a.required("baseline", value.baseline, json::Range::any);
  a.required("limit", value.limit, json::Range::any);
  a.required("slow_processes", value.slow_processes);
}

template <class A>
void fields(A& a, AsRatio& value) {
  RatioInterval& ratio = value.ratio ? *value.ratio : value.ratio.emplace();
  value.against = Against::other_build;
  metric_field(a, value);
  a.required("a_us", value.baseline);
  a.required("b_us", value.now);
  a.required("estimate", ratio.estimate);
  a.required("low", ratio.low);
  a.required("high", ratio.high);
  a.required("pairs", ratio.pairs);
  a.optional("limit", ratio.limit);
}

template <class A>
void finding_fields(A& a, CaseResult& result) {
  std::vector<AsComparison> comparisons;
  std::vector<AsExcess> excesses;
  std::optional<AsRatio> ratio;
  for (const Finding& each : result.findings) {
    if (each.is_median() && each.against == Against::baseline) comparisons.push_back({each});
    if (each.is_excess()) excesses.push_back({each});
    if (each.ratio) ratio = AsRatio{each};
  }
  a.optional("comparisons", comparisons);
  a.optional("excesses", excesses);
  a.optional("ratio", ratio);
  if constexpr (std::is_same_v<A, json::Reader>) {
    for (const Finding& each : comparisons) result.add(each);
    if (ratio) result.add(*ratio);
    for (const Finding& each : excesses) result.add(each);
  }
}

template <class A>
void fields(A& a, CodeChange& value) {
  std::optional<Sameness> code;
  if (value.code != Sameness::unknown) code = value.code;
  a.optional("device_code", code);
  if (code && code != value.code) value.code = *code;
  a.optional("work_ratio", value.work_ratio);
}

template <class A>
void fields(A& a, Effect& value) {
  a.required("cause", value.cause);
  a.optional("seen", value.seen);
  a.optional("usual", value.usual);
  a.optional("canary_ratios", value.canary_ratios);
}

template <class A>
void fields(A& a, Remedy& value) {
  a.required("before", value.before);
  a.optional("after", value.after);
  if (value.is_inferred) return;
  std::optional<RemedyKind> kind;
  if constexpr (std::is_same_v<A, json::Writer>) kind = value.kind;
  a.optional("kind", kind);
  a.optional("from_results", value.is_from_results);
  if constexpr (std::is_same_v<A, json::Reader>) {
    value.kind = kind.value_or(RemedyKind::update);
    value.is_inferred = !kind;
  }
}

/// The remedies of 0.2.0 have no kind. Its renames, and all commands of 0.1.0, are only advice.
void remedy_fields(json::Reader& reader, CaseResult& result) {
  reader.optional("remedies", result.remedies);
  for (Remedy& each : result.remedies) {
    if (!each.is_inferred) continue;
    if (contains(each.after, " --accept ")) each.kind = RemedyKind::accept;
    each.is_from_results = contains(each.before, ", from a copy of ");
  }
  for (const std::string& line : result.advice) {
    const auto is_it = [&](const Remedy& each) { return starts_with(line, each.before); };
    if (contains(line, ": ") && (contains(line, " update --") || contains(line, " rename --")) &&
        std::none_of(result.remedies.begin(), result.remedies.end(), is_it))
      result.remedies.push_back({RemedyKind::complete, line, {}, false, true});
  }
}

void remedy_fields(json::Writer& writer, const CaseResult& result) {
  std::vector<Remedy> stored;
  for (const Remedy& each : result.remedies) {
    if (!each.is_inferred || each.kind != RemedyKind::complete) stored.push_back(each);
  }
  writer.optional("remedies", stored);
}

/// All but the case's name, which is written as "" if there is none, and the evidence.
template <class A>
void fields(A& a, CaseResult& value) {
  a.required("verdict", value.verdict);
  a.required("suite", value.suite);
  a.optional("device", value.device);
  a.optional("variant", value.variant);
  a.optional("sweep", value.sweep);
  a.optional("by_edit", value.is_by_edit);
  a.optional("traced", value.is_traced);
  a.optional("optional", value.is_optional);
  a.optional("culprit", value.culprit);
  a.optional("kernel_count", value.kernel_count);
  a.optional("unstable", value.unstable);
  a.optional("reason", value.reason);
  a.optional("time_us", value.time_us);
  finding_fields(a, value);
  a.optional("smallest_slowdown_percent", value.smallest_slowdown_percent, json::Range::any);
  a.optional("smallest_wall_slowdown_percent", value.smallest_wall_slowdown_percent,
             json::Range::any);
  a.optional("card", value.card);
  fields(a, value.change);
  a.optional("too_noisy", value.too_noisy);
  a.optional("paired", value.is_paired);
  a.optional("details", value.details);
  a.optional("advice", value.advice);
  remedy_fields(a, value);
  a.optional("notes", value.notes);
  a.optional("ungated", value.ungated);
  a.optional("cause", value.cause);
  a.optional("baseline_file", value.baseline_file);
}

namespace {

/// An absence is stored as the protocol's line for it, after the processes that have times.
void write_evidence(json::Writer& writer, const CaseResult& result) {
  std::vector<Measurement> lines = result.evidence.processes;
  if (const std::optional<Absence>& absence = result.evidence.absence) {
    // As skipped, a case that was never run would be pruned.
    const Status status = absence->skip == Skip::not_run ? Status::unavailable : absence->status;
    lines.push_back(unmeasured(result.name.value_or(""), status, absence->reason, result.device));
    lines.back().setup.sweep = absence->sweep;
  }
  writer.optional("reference", result.reference);
  writer.optional("processes", lines);
  if (result.kernels) writer.required("resource_usage", *result.kernels);
  if (result.seen) writer.required("seen", *result.seen);
}

CaseResult read_case(const json::Node& node) {
  CaseResult result;
  json::Reader reader(node);
  if (const std::string& name = node.at("case").text(); !name.empty()) result.name = name;
  fields(reader, result);
  reader.optional("reference", result.reference);
  reader.optional("seen", result.seen);
  if (const auto table = node.find("resource_usage")) {
    auto kernels = std::make_shared<UsageTable>();
    json::Reader::read(*table, *kernels);
    result.kernels = std::move(kernels);
  }
  std::vector<Measurement> lines;
  reader.optional("processes", lines);
  for (Measurement& line : lines) result.evidence.add(std::move(line));
  std::optional<Absence>& absence = result.evidence.absence;
  if (absence && absence->status == Status::unavailable && result.verdict == Verdict::missing)
    absence = {Status::skipped, absence->reason, Skip::not_run};
  if (absence && result.is_by_edit) absence->skip = Skip::by_edit;
  return result;
}

/// Null if there are no cases.
const CaseResult* deciding_case(const Results& results) {
  const auto rank = [&](const CaseResult& each) {
    return std::pair(exit_code_of(each, results) == exit_code::kSkipped, each.verdict);
  };
  const auto worst = std::min_element(results.cases.begin(), results.cases.end(),
                                      [&](auto& a, auto& b) { return rank(a) < rank(b); });
  return worst == results.cases.end() ? nullptr : &*worst;
}

}  // namespace

void CaseResult::add(Finding finding) {
  const auto is_better = [&](const Finding& each) { return each.verdict > finding.verdict; };
  findings.insert(std::find_if(findings.begin(), findings.end(), is_better), std::move(finding));
}

const Finding* CaseResult::finding_on(std::string_view gauge) const {
  return worst([&](auto& each) { return each.gauge == gauge && each.against != Against::budget; });
}

Processes witnesses_of(const CaseResult& result) {
  Processes processes;
  for (const std::size_t i : result.witnesses) processes.push_back(&result.evidence.processes[i]);
  return processes;
}

Verdict verdict_by_baseline(const CaseResult& result) {
  if (result.mismatch) return Verdict::incomparable;
  const Finding* worst = result.worst([](auto& each) { return each.against != Against::budget; });
  return worst == nullptr ? Verdict::pass : std::min(worst->verdict, Verdict::pass);
}

bool is_gated(Verdict verdict) {
  return verdict == Verdict::regressed || (verdict >= Verdict::faster && verdict <= Verdict::pass);
}

int exit_code_of(const CaseResult& result, const Results& run) {
  if (result.is_optional) return exit_code::kSkipped;
  const bool strict = run.strict || (!run.against.empty() && result.verdict != Verdict::new_case);
  switch (result.verdict) {
    case Verdict::pass:
    case Verdict::faster:
    case Verdict::changed:
      return exit_code::kPassed;
    case Verdict::regressed:
      return exit_code::kRegressed;
    case Verdict::error:
      return exit_code::kError;
    case Verdict::inconclusive:
    case Verdict::unavailable:
      return strict ? exit_code::kUnfitMachine : exit_code::kSkipped;
    case Verdict::new_case:
    case Verdict::missing:
    case Verdict::incomparable:
      return strict || result.is_by_edit ? exit_code::kNoBaseline : exit_code::kSkipped;
    case Verdict::skipped:
      break;
  }
  return exit_code::kSkipped;
}

Verdict verdict_of(const Results& results) {
  const CaseResult* deciding = deciding_case(results);
  return deciding == nullptr ? Verdict::skipped : deciding->verdict;
}

int exit_code_of(const Results& results) {
  if (verdict_of(results) != Verdict::skipped)
    return exit_code_of(*deciding_case(results), results);
  return results.strict && results.whole_run ? exit_code::kNoBaseline : exit_code::kSkipped;
}

int exit_code_of_entry(const Results& results) {
  const int code = exit_code_of(results);
  const bool is_judged = std::all_of(results.cases.begin(), results.cases.end(), [](auto& each) {
    return is_gated(each.verdict) || each.verdict == Verdict::skipped || each.is_optional;
  });
  return code == exit_code::kPassed && !is_judged ? exit_code::kSkipped : code;
}

std::string to_text(const Results& results, Detail detail) {
  std::string out;
  json::Writer writer(out);
  writer.required("format", kFormat);
  writer.required("verdict", verdict_of(results));
  writer.required("exit_code", exit_code_of(results));
  writer.required("strict", results.strict);
  writer.optional("against", results.against);
  writer.optional("commit", results.commit);
  writer.optional("tolerance_percent", results.tolerance_percent);
  writer.lines("cases", results.cases, 0, [&](std::string& line, const CaseResult& result) {
    json::Writer item(line);
    item.required("case", result.name.value_or(""));
    item.members_of(result);
    if (detail == Detail::everything) write_evidence(item, result);
    item.close();
  });
  writer.close();
  return out += '\n';
}

Results read_results(const json::Node& root) {
  check_format(root.at("format"));
  Results results;
  json::Reader reader(root);
  reader.optional("strict", results.strict);
  reader.optional("against", results.against);
  reader.optional("commit", results.commit);
  reader.optional("tolerance_percent", results.tolerance_percent);
  for (const json::Node& node : root.at("cases").items()) results.cases.push_back(read_case(node));
  return results;
}

}  // namespace paceline
