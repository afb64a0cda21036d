#pragma once

// What the processes of a job gave, sorted by case.

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "model/measurement.hpp"

namespace paceline {

/// A case on a device. Two spellings of a device share a baseline, and so are one key.
struct CaseKey {
  CaseKey(std::string case_name, std::string device_name);

  std::string name;
  std::string device;  ///< Empty where it is not known.
  std::string folder;  ///< The device, as its folder spells it.

  bool operator<(const CaseKey& other) const {
    return std::tie(name, folder) < std::tie(other.name, other.folder);
  }
};

/// Devices, each under the first spelling that was met.
class Devices {
 public:
  void add(const std::string& name);
  bool has(const std::string& name) const;
  const std::vector<std::string>& names() const { return names_; }

  /// The error for a device that was asked for, and is not among them.
  std::string lacks(const std::string& name) const;

 private:
  std::vector<std::string> names_;
};

struct JobEvidence {
  std::map<CaseKey, Evidence> cases;
  std::map<CaseKey, Evidence> other_skips;  ///< Not wanted, but perhaps the test of a case that is.
  std::optional<Absence> fault;             ///< Of the whole command.

  Devices devices;  ///< Those that the first process ran on, for cases that are not wanted too.
  bool has_gpu_times = false;
  bool has_host_times = false;

  /// Adds a first process, or a file: each line that `is_wanted`.
  template <class IsWanted>
  void add_process(Output output, IsWanted is_wanted) {
    for (auto& [key, line] : by_case(std::move(output))) {
      note_device(line);
      if (is_wanted(line)) {
        cases[key].add(std::move(line));
      } else if (line.status == Status::skipped) {
        other_skips[key].add(std::move(line));
      }
    }
  }

  /// Adds a later process for the `pending` cases. One that it left out becomes an error.
  void add_confirmation(Output output, const std::vector<CaseKey>& pending);

  /// Whether a process could count the case's work, and none has been asked to.
  bool can_count_work(const CaseKey& key) const;

  /// Gives the first process of each case the work that another counted, or why it did not. No
  /// fault of that process fails a case.
  void add_work(Output output, const std::vector<CaseKey>& asked);

  /// A case's own evidence, or else why it has none.
  Evidence of(const CaseKey& key) const;

  void add_fault(Absence more);
  void note_device(const Measurement& line);

  /// The skip or error that applies to a case: its own, or its test's. Null if there is none.
  const std::pair<const CaseKey, Evidence>* absence_for(const CaseKey& key) const;

 private:
  /// Takes the faults. A case that was measured twice becomes an error.
  std::map<CaseKey, Measurement> by_case(Output output);
};

}  // namespace paceline
