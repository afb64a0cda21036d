#include "run/selection.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "run/discovery.hpp"
#include "run/pattern.hpp"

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
  for (const std::string& test : listed) {
    if (selection.takes_test(suite.name, test) || owners.count(test) > 0 ||
        selection.may_select_from(suite.name, test, widely))
      tests.push_back(test);
  }
  const bool unlisted_is_wanted =
      selection.matches_all_of(suite.name) || !owners.empty() ||
      selection.may_select_from(suite.name, std::nullopt, widely || suite.framework);
  if (listed.empty() ? !unlisted_is_wanted : tests.empty()) return {};

  std::vector<Job> jobs = jobs_for(suite, tests);
  for (Job& job : jobs) selection.narrow(job);
  return jobs;
}

}  // namespace

Selection::Selection(std::string pattern, const std::vector<std::string>& cases)
    : pattern_(std::move(pattern)), cases_(cases.begin(), cases.end()) {
  if (pattern_.empty()) return;
  search_ = [compiled = Pattern(pattern_)](const std::string& text) {
    return compiled.search(text);
  };
}

bool Selection::matches(const std::string& suite, const std::string& name) const {
  if (cases_.empty()) return !search_ || search_(full_name(suite, name));
  const std::vector<std::string> owners = possible_owners(full_name(suite, name));
  return cases_.count(full_name(suite, name)) > 0 || cases_.count(suite + ".*") > 0 ||
         std::any_of(owners.begin(), owners.end(),
                     [&](const std::string& owner) { return cases_.count(owner + "/*") > 0; });
}

void Selection::narrow(Job& job) const {
  job.named = cases_;
  job.wanted = nullptr;
  if (is_everything()) return;
  job.wanted = [selection = *this, suite = job.suite.name](const std::string& name) {
    return selection.matches(suite, name);
  };
}

bool Selection::matches_all_of(const std::string& suite) const {
  return cases_.empty() ? matches(suite, "") : cases_.count(suite + ".*") > 0;
}

bool Selection::takes_test(const std::string& suite, const std::string& test) const {
  return matches(suite, cases_.empty() ? test : test + "/*");
}

bool Selection::may_select_from(const std::string& suite, const std::optional<std::string>& test,
                                bool widely) const {
  if (cases_.empty()) return widely && (!test || contains(pattern_, "/"));
  return std::any_of(cases_.begin(), cases_.end(), [&](const std::string& name) {
    return test ? belongs_to(name, full_name(suite, *test)) : starts_with(name, suite + ".");
  });
}

void Selection::expect(const Found& found) const {
  if (found.may_hide_more) return;
  for (const std::string& name : cases_) {
    const bool is_open = ends_with(name, "/*") || ends_with(name, ".*");
    const auto next = found.names.lower_bound(name.substr(0, name.size() - (is_open ? 2 : 0)));
    if (next == found.names.end() ||
        !(is_open ? starts_with(*next, name.substr(0, name.size() - 2)) : *next == name))
      throw Error("--case " + name +
                  " names no case. Give it as <suite>.<case>, as a report does.");
  }
  if (!found.names.empty()) return;
  throw Error(search_ ? "-R " + pattern_ + " matches no case. It is held against <suite>.<case>."
                      : "No measurement was made. Check the command and its filter.");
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
      std::vector<Job> more = selection.is_everything()
                                  ? entries_of(suite)
                                  : select_from(suite, selection, baselines, widely);
      std::move(more.begin(), more.end(), std::back_inserter(jobs));
    }
    if (!jobs.empty()) break;
  }
  return jobs;
}

}  // namespace paceline
