#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "judge/decision.hpp"
#include "run/suite.hpp"

namespace paceline {

struct CaseKey {
  std::string name;    ///< Empty for a fault of the whole command.
  std::string device;  ///< Empty where it is not known.

  bool operator<(const CaseKey& other) const {
    return std::tie(name, device) < std::tie(other.name, other.device);
  }
};

/// The processes of each case.
using Evidence = std::map<CaseKey, std::vector<Measurement>>;

/// What one CTest entry does: some or all of a suite.
struct Job {
  Suite suite;
  std::set<std::string> tests;                     ///< Empty for the whole suite.
  std::function<bool(const std::string&)> wanted;  ///< Narrows the cases further, if set.

  /// Set if nothing is to be run, because the processes have come from files.
  std::optional<Evidence> evidence;
  bool evidence_is_complete = false;  ///< It has its missing cases already.
  Sequence sequence = Sequence::confirming;
  std::string commit;  ///< What the files' processes ran, if they say.
};

/// `<suite>.<test>` for a job of one test; else `<suite>`.
inline std::string entry_name(const Job& job) {
  return job.tests.size() == 1 && !job.suite.one_process ? job.suite.name + "." + *job.tests.begin()
                                                         : job.suite.name;
}

/// The longest of `tests` that a case belongs to, or null.
const std::string* owner_among(const std::set<std::string>& tests, const std::string& name);

/// The cases' names, each once.
std::vector<std::string> names_of(const std::vector<CaseKey>& keys);

/// Whether the job is to judge a case.
bool covers(const Job& job, const std::string& name);

/// Whether the command failed in a way that no single case answers for.
bool command_failed(const Evidence& evidence);

}  // namespace paceline
