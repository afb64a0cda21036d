#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "model/usage.hpp"
#include "model/values.hpp"

namespace paceline {

constexpr int kBaselineFormat = 2;

/// When, and from what, a reference was recorded.
struct Origin {
  std::string date;
  std::string commit;
  Software software;
  Extra extra;
};

/// The numbers by which one gauge bounds a run. At any tolerance, no run fares worse when one of
/// them rises, and none fares better when one falls. Most gauges have one.
using Level = std::vector<double>;

/// Those of a time, from its processes' medians.
enum Statistic : std::size_t {
  kTypical,   ///< The median of the slowest mode.
  kSlowest,   ///< The slowest process.
  kFastMode,  ///< The median of the fastest mode, if that is frequent; else as `kTypical`.
  kFar        ///< The slowest process, plus the spread of its mode.
};

/// All that decides what passes. A gauge without a level is not bounded.
struct Limits : ByGauge<Level> {
  double typical(std::string_view key) const { return has(key) ? of(key)[kTypical] : 0; }
};

/// Cards, or CPUs, of one name and with like canaries; or the architecture of a kernel check. A
/// kind is never edited.
struct Kind {
  std::string name;
  CanaryTimes canaries_us{};
};

/// The kind that those of the canaries make which tell kinds apart. It is named after them.
Kind kind_of(const CanaryTimes& canaries_us);

/// A case on one kind of card.
struct Reference {
  Kind kind;
  Values values;
  std::string throttle;  ///< Why the driver held the clock down in most processes, if it did.
  Origin origin;

  CanaryTimes canaries_us;  ///< Those that scale its times. The others are its kind's.
  Extra extra_canaries;
  Traits traits;
  std::vector<Kernel> kernels;
  std::vector<Site> sites;
  Fingerprint fingerprint;  ///< Of the last code that passed by these times.
  Traced traced;
  WorkCounts work;
  Extra extra_evidence;

  // Limits that format 1 held under a reference's own. They stand until the next reason, and a
  // file carries their text among the unknown keys.
  Limits ceiling;
  std::vector<Usage> earlier;

  Extra extra;
};

/// Why limits rose, or a case or its other kinds of card went.
struct LogRow {
  std::string date;
  std::string commit;
  std::string reason;   ///< A person's.
  std::string proof{};  ///< Or else Paceline's.
  Kind kind{};
  Number from_us{};  ///< The main metric's median.
  Number to_us{};
  Values values{};       ///< Those that rose. A gauge that is no longer gated has none.
  Limits limits{};       ///< All that a row of format 1 allowed, from its unknown keys.
  bool drops = false;    ///< The other kinds' references went, being of other code.
  bool removes = false;  ///< The case was pruned.
  Extra extra{};
};

struct Case {
  std::string id;  ///< It stays through renames, and when a pruned case comes back.
  Setup setup;
  std::vector<std::string> former_names;  ///< Each `<suite>.<case>`, oldest first.
  std::vector<Reference> references;      ///< None, if format 1 pruned it.
  std::vector<LogRow> log{};
  Extra extra{};

  // What a run knows of it, and no file holds.
  std::string stored_as{};    ///< Its name in the file, if the run has found it under another.
  bool is_precedent = false;  ///< It is no baseline, but what a case without one is held to.
};

/// One suite on one device: one file.
struct Baseline {
  std::string device;
  std::map<std::string, Case> cases;
  std::multimap<std::string, Case> removed;
  std::map<std::string, Kind> kinds;  ///< Those no longer in use too, for another branch's sake.
  Extra extra;
  bool is_format_1 = false;  ///< As it was read. It is written in format 2.
};

/// Baseline files by their path in a folder: `<device>/<suite>.json`.
using Snapshot = std::map<std::filesystem::path, Baseline>;

/// `<suite>.<case>`.
inline std::string full_name(const std::string& suite, const std::string& name) {
  return suite + "." + name;
}

/// A live or removed case; null if there is none.
const Case* find_by_id(const Baseline& baseline, const std::string& id);

/// The first of gpu, transfer and wall that the values have.
Metric main_metric(const Values& values);

inline bool has_times(const Values& values) { return values.has(key_of(main_metric(values))); }
inline bool is_host_case(const Values& values) { return values.has(kWall); }

/// The counts that a traced test's values lack, since its runs disagreed on them.
std::vector<std::string> left_out_of(const Values& values);
inline bool is_kernel(const Values& values) { return values.has(kRegisters); }

/// Each process's whole call, of a host case or from a GPU case's parts.
std::vector<double> wall_times_us(const Values& values);

/// Each process's time, with its `gpu` and `transfer` added, or with a sign of -1 taken off.
std::vector<double> plus_busy_times(std::vector<double> times_us, const Values& values,
                                    double sign);

/// The time that stands for a reference in a table: the median of its main metric.
Number main_time_us(const Reference& reference);

/// Gives a reference its kind, and keeps the canaries that scale its times.
void set_canaries(Reference& reference, const CanaryTimes& canaries_us);

/// Ends the limits that a reference carries from format 1.
void lift_ceiling(Reference& reference);

/// The row that lets a new kind of card have `kGpu` times of its own, since it ran the device code
/// of another; or a `kKindFactor`, since it passed by another's times.
LogRow proof_for(const Reference& reference, std::string_view gauge);

/// What tells a row from any other.
Digest digest_of(const LogRow& row);

/// Eight hexadecimal digits.
std::string short_id(Digest digest);

/// Gives another id to each case that has none, or a copy of another's.
void make_ids_distinct(Baseline& baseline);

/// Throws an error with `file`, the line and the cause if the text is not a whole baseline. The
/// ids of format 1 come from the suite's name, which is the file's.
Baseline parse_baseline(std::string_view text, const std::string& file);

/// The file's text.
std::string to_text(const Baseline& baseline);

/// Whether a file would hold the same of both.
bool operator==(const Case& a, const Case& b);

}  // namespace paceline
