#include "run/results_folder.hpp"

#include "base/error.hpp"
#include "baseline/names.hpp"
#include "import/import.hpp"
#include "run/sharing.hpp"

namespace paceline {

void save_results(const Path& folder, const std::string& entry, const Results& results) {
  os::write_file(folder / (file_stem(entry) + ".json"), to_text(results, Detail::everything));
}

void save_results_by_entry(const Path& folder, const Job& job, const Results& results) {
  if (job.suite.one_process || job.tests.size() < 2)
    return save_results(folder, job.entry_name(), results);
  os::remove(folder / (file_stem(job.entry_name()) + ".json"));  // It said that the job had begun.
  for (const auto& [test, own] : split_by_test(job, results))
    save_results(folder, test.empty() ? job.suite.name : full_name(job.suite.name, test), own);
}

void clear_results(
    const Path& folder,
    const std::function<bool(const std::string& suite, const Path& file)>& replaces) {
  for (const Path& file : os::list_folder(folder)) {
    if (file.extension() != ".json" || !is_file_stem(file.stem())) continue;
    try {
      const Results results = load_results({file});
      if (results.cases.empty() || replaces(results.cases.front().suite, file)) os::remove(file);
    } catch (const Error&) {
      continue;  // It is not ours.
    }
  }
}

Results load_results(const std::vector<Path>& files) {
  Results all;
  for (const Path& file : files) {
    Imported imported = import_file(file);
    auto* results = std::get_if<Results>(&imported);
    if (results == nullptr) {
      throw Error(file.string() +
                  ": holds measurements, but no verdicts. Judge it first with `paceline check "
                  "--from FILE --results DIR`.");
    }
    all.strict = all.strict || results->strict;
    if (all.against.empty()) all.against = results->against;
    if (all.commit.empty()) all.commit = results->commit;
    std::move(results->cases.begin(), results->cases.end(), std::back_inserter(all.cases));
  }
  return all;
}

}  // namespace paceline
