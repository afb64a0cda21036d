#include "run/from_files.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "baseline/names.hpp"
#include "run/launch.hpp"

namespace paceline {
namespace {

/// The nth processes of an entry's cases were one process.
void observe(Cards& cards, const Results& results) {
  for (std::size_t i = 0; i < kProcesses; ++i) {
    Processes lines;
    for (const CaseResult& result : results.cases) {
      if (i < result.evidence.processes.size()) lines.push_back(&result.evidence.processes[i]);
    }
    cards.observe(lines);
  }
}

bool is_of_kernels(const Results& results) {
  return std::any_of(results.cases.begin(), results.cases.end(),
                     [](auto& each) { return each.kernels; });
}

void check_results(const Results& results, const Path& file) {
  const auto is_whole = [&](const CaseResult& result) {
    return (result.evidence.absence || !result.evidence.processes.empty() || result.kernels) &&
           result.suite == results.cases.front().suite;
  };
  if (!std::all_of(results.cases.begin(), results.cases.end(), is_whole)) {
    throw Error(file.string() +
                ": holds verdicts, but not the processes of one suite. Name the folder "
                "<build>/paceline/results.");
  }
}

/// `picks_device` says that the suite's device is one of several. Else it is a name for the only
/// one.
Job job_from_results(Results results, const Job& pattern, const Selection& selection,
                     bool picks_device, const std::shared_ptr<Cards>& cards) {
  Job job = pattern;
  Suite& suite = job.suite;
  suite.name = checked_suite(results.cases.front().suite);
  suite.variant = checked_variant(results.cases.front().variant);
  suite.tolerance_percent = results.tolerance_percent;
  suite.is_trace = results.cases.front().is_traced;
  job.wanted = nullptr;
  Given& given = job.given.emplace();
  given.is_complete = true;
  given.commit = results.commit;
  given.cards = cards;
  for (const CaseResult& result : results.cases) {
    if (!result.seen) continue;
    if (!given.seen) given.seen.emplace();
    given.seen->insert(result.seen->begin(), result.seen->end());
  }
  if (is_of_kernels(results)) {
    suite.is_kernel_check = true;
    selection.narrow(job);
    job.kernels.emplace();
    for (const CaseResult& result : results.cases) {
      if (result.kernels && result.name == result.device)
        (*job.kernels)[result.device] = *result.kernels;
    }
    return job;
  }
  for (CaseResult& result : results.cases) {
    if (!suite.device.empty() && !picks_device) result.device = suite.device;
    for (Measurement& process : result.evidence.processes) {
      process.device.name = result.device.empty() ? process.device.name : result.device;
      apply_to(process, suite);
      if (!suite.is_trace) given.lines.push_back(process);
    }
  }
  observe(*cards, results);
  for (CaseResult& result : results.cases) {
    const std::vector<Measurement>& processes = result.evidence.processes;
    const CaseKey key{result.name.value_or(""),
                      processes.empty() ? result.device : processes.front().device.name};
    const bool elsewhere =
        picks_device && !key.device.empty() && key.folder != dashed(suite.device);
    if (!result.name) {
      given.evidence.add_fault(result.evidence.absence.value_or(Absence()));
    } else if (!elsewhere && selection.matches(suite.name, key.name)) {
      given.evidence.cases[key] = std::move(result.evidence);
      if (result.is_paired && result.verdict == Verdict::regressed) given.failed_pairs.insert(key);
      given.judged_by[key] = std::move(result.reference);
    }
  }
  return job;
}

/// Each shard of a trace has the others' tests as missing. Returns whether the two are one run.
bool merge_shard(Results& all, Results& shard) {
  const auto key_of_run = [](const Results& each) {
    const CaseResult& last = each.cases.back();
    return std::tie(last.is_traced, last.suite, last.variant, last.device, each.commit);
  };
  if (!shard.cases.back().is_traced || key_of_run(all) != key_of_run(shard)) return false;
  std::map<std::optional<std::string>, std::size_t> places;
  for (const CaseResult& each : all.cases) places.emplace(each.name, places.size());
  const auto rank_of = [](const CaseResult& each) {
    return std::pair(each.verdict == Verdict::missing, each.verdict);
  };
  for (CaseResult& each : shard.cases) {
    const auto [place, is_new] = places.try_emplace(each.name, all.cases.size());
    if (is_new) all.cases.emplace_back();
    CaseResult& known = all.cases[place->second];
    if (is_new || rank_of(each) < rank_of(known)) known = std::move(each);
  }
  return true;
}

void add_file(Job& job, Output process, const Path& file) {
  if (job.suite.name.empty())
    throw Error(file.string() + ": does not say which suite it is of. Pass --suite NAME.");
  if (process.lines.empty() && process.faults.empty())
    throw Error(file.string() +
                ": holds no measurement. Run again what wrote it, and check its filter.");
  complete_from_suite(process, job.suite, {});
  for (const Measurement& line : process.lines) {
    if (line.status == Status::measured && line.device.name.empty()) {
      throw Error(
          file.string() +
          ": does not say which device it ran on. Pass --device with the GPU's or the CPU's name.");
    }
  }
  if (!job.given) job.given.emplace();
  job.given->cards->observe(all_of(process.lines));
  job.given->lines.insert(job.given->lines.end(), process.lines.begin(), process.lines.end());
  job.given->evidence.add_process(std::move(process),
                                  [&](const Measurement& line) { return job.covers(line); });
}

}  // namespace

std::vector<Job> jobs_from_files(const std::vector<Path>& files, const Job& pattern,
                                 const Selection& selection, const std::string& variant) {
  const Suite& asked = pattern.suite;
  Job plain = pattern;
  plain.sequence = Sequence::given;
  std::vector<std::pair<Path, Results>> entries;
  Devices devices;
  Devices architectures;
  std::set<std::string> variants;
  const auto takes_variant = [&](const std::string& own) {
    variants.insert(variant_word(own));
    return variant.empty() || variant == variant_word(own);
  };
  for (const Path& file : files) {
    Imported imported = import_file(file, asked.host == true);
    if (auto* process = std::get_if<Output>(&imported)) {
      if (takes_variant(asked.variant)) add_file(plain, std::move(*process), file);
      continue;
    }
    Results& results = std::get<Results>(imported);
    if (results.cases.empty()) continue;  // Nothing of that entry was selected.
    check_results(results, file);
    if (!takes_variant(results.cases.front().variant)) continue;
    if (!asked.name.empty() && asked.name != results.cases.front().suite) continue;
    for (const CaseResult& result : results.cases)
      (is_of_kernels(results) ? architectures : devices).add(result.device);
    const auto takes_it = [&](auto& each) { return merge_shard(each.second, results); };
    if (std::none_of(entries.begin(), entries.end(), takes_it))
      entries.emplace_back(file.parent_path(), std::move(results));
  }
  if (!variant.empty() && !variants.empty() && variants.count(variant) == 0) {
    throw Error("--variant " + variant + " names no variant of these results. They have: " +
                join({variants.begin(), variants.end()}, ", ") + ".");
  }
  const bool picks_architecture = architectures.has(asked.device);
  const bool picks_device =
      picks_architecture || (!asked.device.empty() && devices.names().size() > 1);
  if (picks_device && !picks_architecture && !devices.has(asked.device))
    throw Error(devices.lacks(asked.device) + ".");

  std::vector<Job> jobs;
  std::map<Path, std::shared_ptr<Cards>> runs;  // A folder of results is one run.
  for (auto& [folder, results] : entries) {
    const auto& cards = runs.try_emplace(folder, std::make_shared<Cards>()).first->second;
    jobs.push_back(job_from_results(std::move(results), pattern, selection, picks_device, cards));
  }
  if (plain.given) jobs.push_back(std::move(plain));
  if (jobs.empty()) {
    throw Error(files.front().parent_path().string() + ": no results" +
                (asked.name.empty() ? "" : " of the suite " + asked.name) +
                " are there. Check the path, and --suite.");
  }
  for (Job& job : jobs) job.given.value().is_among_variants = variants.size() > 1;
  return jobs;
}

}  // namespace paceline
