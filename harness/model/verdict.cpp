#include "model/verdict.hpp"

#include <algorithm>

#include "model/schema.hpp"

namespace paceline {

template <class A>
void fields(A& a, Comparison& value) {
  a.required("metric", value.metric);
  a.required("verdict", value.verdict);
  a.required("now_us", value.now_us, json::Range::any);
  a.required("baseline_us", value.baseline_us, json::Range::any);
  a.required("lower_us", value.lower_us, json::Range::any);
  a.required("limit_us", value.limit_us, json::Range::any);
  a.required("slow_processes", value.slow_processes);
}

template <class A>
void fields(A& a, Excess& value) {
  a.optional("gauge", value.gauge);
  a.optional("counter", value.counter);
  a.required("verdict", value.verdict);
  a.required("now", value.now, json::Range::any);
  a.required("baseline", value.baseline, json::Range::any);
  a.required("limit", value.limit, json::Range::any);
  a.required("slow_processes", value.slow_processes);
}

template <class A>
void fields(A& a, Ratio& value) {
  a.required("metric", value.metric);
  a.required("a_us", value.a_us);
  a.required("b_us", value.b_us);
  a.required("estimate", value.estimate);
  a.required("low", value.low);
  a.required("high", value.high);
  a.required("pairs", value.pairs);
  a.optional("limit", value.limit);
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
}

/// All but the case's name, which is written as "" if there is none, and the evidence.
template <class A>
void fields(A& a, CaseResult& value) {
  a.required("verdict", value.verdict);
  a.required("suite", value.suite);
  a.optional("device", value.device);
  a.optional("variant", value.variant);
  a.optional("sweep", value.sweep);
  a.optional("unstable", value.unstable);
  a.optional("reason", value.reason);
  a.optional("time_us", value.time_us);
  a.optional("comparisons", value.comparisons);
  a.optional("excesses", value.excesses);
  a.optional("smallest_slowdown_percent", value.smallest_slowdown_percent, json::Range::any);
  a.optional("smallest_wall_slowdown_percent", value.smallest_wall_slowdown_percent,
             json::Range::any);
  a.optional("card", value.card);
  fields(a, value.change);
  a.optional("too_noisy", value.too_noisy);
  a.optional("ratio", value.ratio);
  a.optional("paired", value.is_paired);
  a.optional("details", value.details);
  a.optional("advice", value.advice);
  a.optional("remedies", value.remedies);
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
    const Status status = absence->was_run ? absence->status : Status::unavailable;
    lines.push_back(unmeasured(result.name.value_or(""), status, absence->reason, result.device));
    lines.back().setup.sweep = absence->sweep;
  }
  writer.optional("reference", result.reference);
  writer.optional("processes", lines);
  if (result.usage) writer.required("resource_usage", result.usage->table.value_or(UsageTable()));
}

CaseResult read_case(const json::Node& node) {
  CaseResult result;
  json::Reader reader(node);
  if (const std::string& name = node.at("case").text(); !name.empty()) result.name = name;
  fields(reader, result);
  reader.optional("reference", result.reference);
  if (const auto table = node.find("resource_usage")) {
    UsageResult usage;
    if (result.name == result.device) json::Reader::read(*table, usage.table.emplace());
    result.usage = std::make_shared<UsageResult>(std::move(usage));
  }
  std::vector<Measurement> lines;
  reader.optional("processes", lines);
  for (Measurement& line : lines) result.evidence.add(std::move(line));
  std::optional<Absence>& absence = result.evidence.absence;
  if (absence && absence->status == Status::unavailable && result.verdict == Verdict::missing)
    absence = {Status::skipped, absence->reason, false};
  return result;
}

}  // namespace

Processes witnesses_of(const CaseResult& result) {
  Processes processes;
  for (const std::size_t i : result.witnesses) processes.push_back(&result.evidence.processes[i]);
  return processes;
}

Verdict verdict_by_baseline(const CaseResult& result) {
  if (result.mismatch) return Verdict::incomparable;
  const Verdict by_times = result.comparisons.front().verdict;
  return result.excesses.empty() ? by_times : std::min(by_times, result.excesses.front().verdict);
}

bool may_have_moved(const CaseResult& result) {
  if (result.mismatch) return result.mismatch->aspects.front() == Aspect::sweep;
  return result.verdict == Verdict::new_case && !text_of(result.sweep).empty();
}

bool is_gated(Verdict verdict) {
  return verdict == Verdict::pass || verdict == Verdict::faster || verdict == Verdict::regressed;
}

int exit_code_of(Verdict verdict, bool strict) {
  switch (verdict) {
    case Verdict::pass:
    case Verdict::faster:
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
      return strict ? exit_code::kNoBaseline : exit_code::kSkipped;
    case Verdict::skipped:
      break;
  }
  return exit_code::kSkipped;
}

Verdict verdict_of(const Results& results) {
  const auto rank = [&](Verdict verdict) {
    return std::pair(exit_code_of(verdict, results.strict) == exit_code::kSkipped, verdict);
  };
  Verdict worst = Verdict::skipped;
  for (const CaseResult& result : results.cases) {
    if (rank(result.verdict) < rank(worst)) worst = result.verdict;
  }
  return worst;
}

int exit_code_of(const Results& results) {
  const Verdict worst = verdict_of(results);
  if (worst == Verdict::skipped && results.strict && results.whole_run)
    return exit_code::kNoBaseline;
  return exit_code_of(worst, results.strict);
}

std::string to_text(const Results& results, Detail detail) {
  std::string out;
  json::Writer writer(out);
  writer.required("format", kFormat);
  writer.required("verdict", verdict_of(results));
  writer.required("exit_code", exit_code_of(results));
  writer.required("strict", results.strict);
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
  reader.optional("commit", results.commit);
  reader.optional("tolerance_percent", results.tolerance_percent);
  for (const json::Node& node : root.at("cases").items()) results.cases.push_back(read_case(node));
  return results;
}

}  // namespace paceline
