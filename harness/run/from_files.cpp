#include "run/from_files.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "baseline/names.hpp"
#include "run/evidence.hpp"
#include "run/launch.hpp"

namespace paceline {
namespace {

std::optional<Job> job_from_results(Results results, const Path& file, const Job& pattern) {
  if (results.cases.empty()) return std::nullopt;
  Job job = pattern;
  job.suite.name = checked_suite(results.cases.front().suite);
  job.suite.variant = checked_variant(results.cases.front().variant);
  job.commit = results.commit;
  job.evidence_is_complete = true;
  job.evidence.emplace();
  for (CaseResult& result : results.cases) {
    if (result.processes.empty() || result.suite != job.suite.name) {
      throw Error(file.string() +
                  ": holds verdicts, but not the processes of one suite. Name the folder "
                  "<build>/paceline/results.");
    }
    complete_from_suite(result.processes, job.suite, {});
    const CaseKey key{result.name, result.processes.front().device.name};
    (*job.evidence)[key] = std::move(result.processes);
  }
  if (!pattern.suite.name.empty() && pattern.suite.name != job.suite.name) return std::nullopt;
  return job;
}

void add_file(Job& job, std::vector<Measurement> process, const Path& file) {
  if (job.suite.name.empty())
    throw Error(file.string() + ": does not say which suite it is of. Pass --suite NAME.");
  if (process.empty())
    throw Error(file.string() +
                ": holds no measurement. Run again what wrote it, and check its filter.");
  complete_from_suite(process, job.suite, {});
  for (const Measurement& line : process) {
    if (line.status == Status::measured && line.device.name.empty()) {
      throw Error(
          file.string() +
          ": does not say which device it ran on. Pass --device with the GPU's or the CPU's name.");
    }
  }
  if (!job.evidence) job.evidence.emplace();
  add_process(*job.evidence, job, std::move(process));
}

}  // namespace

std::vector<Job> jobs_from_files(const std::vector<std::string>& paths, const Job& pattern) {
  std::vector<Job> jobs;
  Job plain = pattern;
  plain.sequence = Sequence::given;
  for (const Path& file : result_files(paths)) {
    Imported imported = import_file(file, pattern.suite.host == true);
    if (auto* process = std::get_if<std::vector<Measurement>>(&imported)) {
      add_file(plain, std::move(*process), file);
    } else if (std::optional<Job> job =
                   job_from_results(std::move(std::get<Results>(imported)), file, pattern)) {
      jobs.push_back(std::move(*job));
    }
  }
  if (plain.evidence) jobs.push_back(std::move(plain));
  if (jobs.empty()) {
    throw Error(join(paths, ", ") + ": no results" +
                (pattern.suite.name.empty() ? "" : " of the suite " + pattern.suite.name) +
                " are there. Check the path, and --suite.");
  }
  return jobs;
}

}  // namespace paceline
