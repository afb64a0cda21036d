#include "run/job.hpp"

#include "base/text.hpp"

namespace paceline {

const std::string* owner_among(const std::set<std::string>& tests, const std::string& name) {
  if (tests.empty()) return nullptr;
  for (const std::string& owner : possible_owners(name)) {
    if (const auto test = tests.find(owner); test != tests.end()) return &*test;
  }
  return nullptr;
}

std::vector<std::string> names_of(const std::vector<CaseKey>& keys) {
  std::set<std::string> unique;
  for (const CaseKey& key : keys) unique.insert(key.name);
  return {unique.begin(), unique.end()};
}

bool covers(const Job& job, const std::string& name) {
  return (job.tests.empty() || owner_among(job.tests, name) != nullptr) &&
         (!job.wanted || job.wanted(name));
}

bool command_failed(const Evidence& evidence) {
  return !evidence.empty() && evidence.begin()->first.name.empty();
}

}  // namespace paceline
