#include "run/two_builds.hpp"

#include "base/error.hpp"
#include "judge/pairs.hpp"
#include "run/gpus.hpp"

namespace paceline {

std::map<std::string, JobPair> pair_jobs(const std::array<BuildTree, 2>& builds,
                                         const Selection& selection) {
  Baselines baselines;  // Only for the selection, which they tell the labels of each test.
  std::map<std::string, JobPair> entries;
  for (std::size_t side = 0; side < builds.size(); ++side) {
    for (Job& job : select_jobs(builds[side], selection, baselines)) {
      std::optional<Job>& place = entries[job.entry_name()][side];
      place = std::move(job);
    }
  }
  if (os::resolved(builds[0].folder()) == os::resolved(builds[1].folder())) return entries;
  for (const Suite& suite : builds[1].suites()) {
    if (const auto file = shared_product(suite, builds[0].products(), builds[1].products())) {
      throw Error(*file + ": both builds run this one file for " + suite.name +
                  ". Let each build keep its programs and libraries in its own folder.");
    }
  }
  return entries;
}

std::vector<PairedResult> run_pairs(const JobPair& jobs,
                                    const std::array<MakeLaunch, 2>& make_launch,
                                    const Number& tolerance_percent) {
  const Suite& suite = (jobs[1] ? jobs[1] : jobs[0])->suite;
  const std::optional<os::Lock> reservation = reserve_device(suite);
  std::array<std::optional<Side>, 2> sides;
  std::vector<Side*> present;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    if (jobs[i])
      present.push_back(&sides[i].emplace(Side{*jobs[i], make_launch[i](jobs[i]->suite), {}}));
  }
  const Evidence none;
  const auto evidence_of = [&](std::size_t side, const CaseKey& key) -> const Evidence& {
    if (!sides[side]) return none;
    const auto found = sides[side]->evidence.cases.find(key);
    return found == sides[side]->evidence.cases.end() ? none : found->second;
  };
  confirm(present, kMostPairs, [&](const CaseKey& key) {
    return !judge_pairs(evidence_of(0, key), evidence_of(1, key), tolerance_percent).settled;
  });

  std::vector<PairedResult> results;
  const auto add = [&](const Evidence& a, const Evidence& b) -> CaseResult& {
    CaseResult& result =
        results.emplace_back(PairedResult{judge_pairs(a, b, tolerance_percent), a}).result;
    result.suite = suite.name;
    result.evidence = b;
    return result;
  };
  const auto fault = [&](std::size_t side) {
    return Evidence{{}, sides[side] ? sides[side]->evidence.fault : std::nullopt};
  };
  if (fault(0).absence || fault(1).absence) add(fault(0), fault(1));
  for (const CaseKey& key : cases_of(present)) {
    CaseResult& result = add(evidence_of(0, key), evidence_of(1, key));
    result.name = key.name;
    result.device = key.device;
  }
  return results;
}

}  // namespace paceline
