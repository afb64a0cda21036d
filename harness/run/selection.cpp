#include "run/selection.hpp"

#include <algorithm>
#include <regex>

#include "base/error.hpp"
#include "base/text.hpp"
#include "run/discovery.hpp"

namespace paceline {
namespace {

Job job_for(const Suite& suite, std::set<std::string> tests) {
  Job job;
  job.suite = suite;
  job.tests = std::move(tests);
  return job;
}

std::vector<Job> jobs_for(const Suite& suite, const std::vector<std::string>& tests) {
  if (tests.empty() || suite.one_process) return {job_for(suite, {tests.begin(), tests.end()})};
  std::vector<Job> jobs(tests.size());
  std::transform(tests.begin(), tests.end(), jobs.begin(),
                 [&](const std::string& test) { return job_for(suite, {test}); });
  return jobs;
}

/// With `widely`, also what could only have a selected case that no baseline knows yet.
std::vector<Job> select_from(const Suite& suite, const Selection& selection, Baselines& baselines,
                             bool widely) {
  std::set<std::string> owners;
  for (const Baseline* baseline : baselines.on_any_device(suite)) {
    for (const auto& each : baseline->cases) {
      if (!selection.matches(suite.name, each.first)) continue;
      for (std::string& owner : possible_owners(each.first)) owners.insert(std::move(owner));
    }
  }
  const std::vector<std::string>& listed = list_tests(suite).enabled;
  std::vector<std::string> tests;
  std::set<std::string> named;
  for (const std::string& test : listed) {
    if (selection.matches(suite.name, test)) named.insert(test);
    if (named.count(test) > 0 || owners.count(test) > 0 ||
        (widely && contains(selection.pattern(), "/")))
      tests.push_back(test);
  }
  const bool whole = selection.matches(suite.name, "");
  const bool unlisted_is_wanted = whole || widely || !owners.empty() || suite.has_googletest;
  if (listed.empty() ? !unlisted_is_wanted : tests.empty()) return {};

  std::vector<Job> jobs = jobs_for(suite, tests);
  const auto shared = std::make_shared<std::set<std::string>>(std::move(named));
  for (Job& job : jobs) {
    job.wanted = [shared, selection, name = suite.name](const std::string& each) {
      return owner_among(*shared, each) != nullptr || selection.matches(name, each);
    };
  }
  return jobs;
}

}  // namespace

Selection::Selection(std::string pattern) : pattern_(std::move(pattern)) {
  if (pattern_.empty()) return;
  try {
    search_ = [regex = std::make_shared<std::regex>(pattern_)](const std::string& text) {
      constexpr std::size_t kLongest = 4096;  // The matcher recurses for each character.
      return std::regex_search(text.substr(0, kLongest), *regex);
    };
  } catch (const std::regex_error& error) {
    throw Error("-R " + pattern_ + ": not a regular expression (" + error.what() +
                "). Put a backslash before a special character.");
  }
}

bool Selection::matches(const std::string& suite, const std::string& name) const {
  return !search_ || search_(suite + "." + name) || search_(suite);
}

std::vector<Job> entries_of(const Suite& suite) {
  return jobs_for(suite,
                  suite.one_process ? std::vector<std::string>() : list_tests(suite).enabled);
}

std::vector<Job> select_jobs(const BuildTree& build, const Selection& selection,
                             Baselines& baselines) {
  std::vector<Job> jobs;
  for (const bool widely : {false, true}) {
    for (const Suite& suite : build.suites()) {
      std::vector<Job> more = selection.pattern().empty()
                                  ? entries_of(suite)
                                  : select_from(suite, selection, baselines, widely);
      std::move(more.begin(), more.end(), std::back_inserter(jobs));
    }
    if (!jobs.empty()) break;
  }
  return jobs;
}

}  // namespace paceline
