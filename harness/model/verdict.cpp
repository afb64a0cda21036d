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
void fields(A& a, Ratio& value) {
  a.required("metric", value.metric);
  a.required("a_us", value.a_us);
  a.required("b_us", value.b_us);
  a.required("estimate", value.estimate);
  a.required("low", value.low);
  a.required("high", value.high);
  a.required("pairs", value.pairs);
}

template <class A>
void fields(A& a, CaseResult& value) {
  a.required("case", value.name);
  a.required("verdict", value.verdict);
  a.required("suite", value.suite);
  a.optional("device", value.device);
  a.optional("variant", value.variant);
  a.optional("unstable", value.unstable);
  a.optional("reason", value.reason);
  a.optional("time_us", value.time_us);
  a.optional("comparisons", value.comparisons);
  a.optional("smallest_slowdown_percent", value.smallest_slowdown_percent, json::Range::any);
  a.optional("too_noisy", value.too_noisy);
  a.optional("ratio", value.ratio);
  a.optional("details", value.details);
  a.optional("advice", value.advice);
  a.optional("baseline_file", value.baseline_file);
}

namespace {

template <class A, class Result>
void evidence_fields(A& a, Result& value) {
  a.optional("reference", value.reference);
  a.optional("processes", value.processes);
}

}  // namespace

std::string full_name(const std::string& suite, const std::string& name) {
  return name.empty() ? suite : suite + "." + name;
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

Outcome outcome_of(const Results& results) {
  const auto rank = [&](Verdict verdict) {
    return std::pair(exit_code_of(verdict, results.strict) == exit_code::kSkipped, verdict);
  };
  Verdict worst = Verdict::skipped;
  for (const CaseResult& result : results.cases) {
    if (rank(result.verdict) < rank(worst)) worst = result.verdict;
  }
  if (worst == Verdict::skipped && results.strict && results.whole_run)
    return {worst, exit_code::kNoBaseline};
  return {worst, exit_code_of(worst, results.strict)};
}

std::string to_text(const Results& results, Detail detail) {
  const Outcome outcome = outcome_of(results);
  std::string out;
  json::Writer writer(out);
  writer.required("format", kFormat);
  writer.required("verdict", outcome.verdict);
  writer.required("exit_code", outcome.exit_code);
  writer.required("strict", results.strict);
  writer.optional("commit", results.commit);
  writer.lines("cases", results.cases, 0, [&](std::string& line, const CaseResult& result) {
    json::Writer item(line);
    item.members_of(result);
    if (detail == Detail::everything) evidence_fields(item, result);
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
  for (const json::Node& node : root.at("cases").items()) {
    json::Reader item(node);
    fields(item, results.cases.emplace_back());
    evidence_fields(item, results.cases.back());
  }
  return results;
}

}  // namespace paceline
