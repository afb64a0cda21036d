#pragma once

#include <functional>
#include <map>
#include <string>

#include "baseline/identity.hpp"
#include "baseline/store.hpp"
#include "run/evidence.hpp"
#include "run/suite.hpp"

namespace paceline {

/// A suite's file for a device or an architecture, within its baselines folder.
Path file_of(const Suite& suite, const std::string& device);

/// The baselines that a run reads, from whichever folders its suites name.
class Baselines {
 public:
  /// With a git revision, the baselines of that commit.
  explicit Baselines(std::string revision = {}) : revision_(std::move(revision)) {}

  Store& store(const Path& folder);

  /// Throws if the file is broken.
  const Baseline& of(const Suite& suite, const std::string& device);

  /// Null if the case has no baseline.
  const Case* entry(const Suite& suite, const CaseKey& key);

  /// Its baseline, or else a precedent for what was measured. That lasts until the next call.
  const Case* held_to(const Suite& suite, const CaseKey& key, const Evidence& evidence);

  /// Gives the cases of a file the names that `find_names` says they have now, for this run. A
  /// broken file is left for its cases to report.
  using FindNames = std::function<NewNames(const Baseline&)>;
  void follow(const Suite& suite, const std::string& device, FindNames find_names);

  /// The same again, after the file was read anew.
  void follow_again(const Suite& suite, const std::string& device);

  /// Null if the file is broken. The run that uses it will report that.
  const Baseline* readable(const Suite& suite, const Path& file);

  /// The suite's files on every device, or of a kernel check on every architecture.
  std::vector<Path> files_of(const Suite& suite);

  /// Those of them that are readable.
  std::vector<const Baseline*> on_any_device(const Suite& suite);

 private:
  std::string revision_;
  std::map<Path, Store> stores_;
  std::map<Path, FindNames> followed_;
  std::optional<Case> precedent_;
};

}  // namespace paceline
