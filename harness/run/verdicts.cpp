#include "run/verdicts.hpp"

#include "base/text.hpp"
#include "judge/update.hpp"

namespace paceline {
namespace {

std::string describe(const Acceptance& acceptance) {
  std::string line = "accepted on " + acceptance.date;
  if (acceptance.from_us && acceptance.to_us)
    line += " (" + format_change(*acceptance.from_us, *acceptance.to_us) + ")";
  return line + ": " + acceptance.reason;
}

}  // namespace

Results judge_job(Job& job, Gatherer& gatherer, Baselines& baselines, const Advisor& advisor,
                  bool keeps_results) {
  const Suite& suite = job.suite;
  const Policy policy = policy_of(job);
  Evidence evidence =
      gatherer.gather(job, [&](const std::vector<Measurement>& processes, const Entry* entry) {
        const Judgement judgement = judge(processes, entry, policy);
        return !judgement.settled || (suite.strict && keeps_results && wants_update(judgement) &&
                                      needs_more_to_record(processes));
      });

  Results results;
  results.strict = suite.strict;
  results.cases.reserve(evidence.size());
  for (auto& each : evidence) {
    const Entry* entry = gatherer.entry(job, each);
    Judgement judgement = judge(each.second, entry, policy);
    std::vector<std::string> advice = advisor.advise(judgement);
    CaseResult& result = results.cases.emplace_back(std::move(judgement.result));
    result.suite = suite.name;
    result.variant = suite.variant;
    result.advice = std::move(advice);
    result.processes = std::move(each.second);
    if (entry == nullptr) continue;

    const Path file = baseline_path(result.device, suite.variant, suite.name);
    result.baseline_file = suite.baselines / file;
    if (judgement.kinship && keeps_results)
      result.reference = entry->references[judgement.kinship->reference];
    for (const Acceptance& acceptance :
         baselines.store(suite.baselines).accepted_since(file, result.name)) {
      result.details.push_back(describe(acceptance));
    }
  }
  return results;
}

}  // namespace paceline
