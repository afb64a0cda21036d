#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "model/values.hpp"

namespace paceline {

/// When, and from what, a reference was recorded.
struct Origin {
  std::string date;
  std::string commit;
  Software software;
  Extra extra;
};

/// A case on one kind of card. Each list has one value for each process.
struct Reference {
  Times medians_us;
  Per<Canary, std::vector<double>> canaries_us;
  Extra extra_canaries;
  Number sm_mhz;
  Counts counts;
  std::vector<Kernel> kernels;
  Origin origin;
  Extra extra;
};

/// A change that a person allowed with `--accept`.
struct Acceptance {
  std::string reason;
  std::string date;
  std::string commit;
  Number from_us;
  Number to_us;  ///< The main metric's median, as it was recorded.
  Number to_transfer_us;
  Number to_wall_us;
  Extra extra;
};

struct Entry {
  Setup setup;
  std::vector<std::string> former_names;  ///< Each `<suite>.<case>`, oldest first.
  std::vector<Acceptance> accepted;
  std::vector<Reference> references;
  Extra extra;
};

/// A case that `--prune` took out, kept so that `paceline diff` can give the reason.
struct Removal {
  std::string name;
  Acceptance acceptance;
};

/// One suite on one device: one file.
struct Baseline {
  std::string device;
  std::map<std::string, Entry> cases;
  std::vector<Removal> removed;
  Extra extra;
};

/// Baseline files by their path in a folder: `<device>/<suite>.json`.
using Snapshot = std::map<std::filesystem::path, Baseline>;

/// Throws an error with `file`, the line and the cause if the text is not a whole baseline.
Baseline parse_baseline(std::string_view text, const std::string& file);

/// The file's text. Every line with content names its case, so no merge can misplace one.
std::string to_text(const Baseline& baseline);

}  // namespace paceline
