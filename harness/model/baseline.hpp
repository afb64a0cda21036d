#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "model/usage.hpp"
#include "model/values.hpp"

namespace paceline {

/// When, and from what, a reference was recorded.
struct Origin {
  std::string date;
  std::string commit;
  Software software;
  Extra extra;
};

/// The times that a baseline bounds. `overhead` is the part of `wall` that the GPU does not
/// explain.
enum class Figure { gpu, transfer, wall, overhead };
constexpr std::array<std::string_view, 4> names(Figure /*tag*/) {
  return {"gpu_us", "transfer_us", "wall_us", "overhead_us"};
}
constexpr Figure figure_of(Metric metric) { return static_cast<Figure>(metric); }

/// What the judge takes from the process medians of one figure.
enum class Statistic {
  fast_mode,  ///< The median of the fastest mode, if that is frequent; else as `typical`.
  typical,    ///< The median of the slowest mode.
  slowest,    ///< The slowest process.
  far         ///< That, plus the spread of its mode.
};
constexpr std::array<std::string_view, 4> names(Statistic /*tag*/) {
  return {"fast_mode", "typical", "slowest", "far"};
}
using Level = Per<Statistic, Number>;

/// All that decides what passes. At any tolerance, no run fares worse when one of these numbers
/// rises, and none fares better when one falls. An absent number bounds nothing.
struct Limits {
  Per<Figure, Level> levels;
  Counts counts;
  Gauges gauges;
};

/// A case on one kind of card. Each list has one value for each process.
struct Reference {
  Times medians_us;
  CanaryTimes canaries_us;
  Extra extra_canaries;
  Number sm_mhz;
  Number power_limit_w;
  std::string throttle;  ///< Why the driver held the clock down in most processes, if it did.
  Limits ceiling;      ///< Earlier limits that still hold, since no reason was given to raise them.
  Number kind_factor;  ///< How far above its ceiling the kind of card may put the main metric.
  Counts counts;
  Gauges gauges;
  Traits traits;
  std::vector<Kernel> kernels;
  Fingerprint fingerprint;  ///< Of the last code that passed by these times.
  WorkCounts work;
  bool same_code =
      false;  ///< The kind was added with the code of another, so its times are the card's.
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
  std::optional<Limits> limits;  ///< What was allowed. Release 0.1.0 did not store it.
  CanaryTimes canaries_us;       ///< The kind of card that it was allowed for.
  bool one_kind = false;         ///< It says nothing of the code, so the other kinds must stay.
  Extra extra;
};

struct Entry {
  Setup setup;
  std::vector<std::string> former_names;  ///< Each `<suite>.<case>`, oldest first.
  std::vector<Acceptance> accepted;
  std::vector<Reference> references;
  Extra extra;
  Number generation = {};  ///< How many cases of its file began under its first name before it.
};

/// A case that `--prune` took out, kept so that `paceline diff` can give the reason.
struct Removal {
  std::string name;
  Acceptance acceptance;
  std::vector<std::string> former_names = {};
  Number generation = {};
};

/// One suite on one device: one file.
struct Baseline {
  std::string device;
  std::map<std::string, Entry> cases;
  std::vector<Removal> removed;
  Extra extra;
  std::optional<UsageTable> usage{};  ///< A kernel check has this in place of cases.
};

/// Baseline files by their path in a folder: `<device>/<suite>.json`.
using Snapshot = std::map<std::filesystem::path, Baseline>;

/// The time that stands for a reference in a table: the median of its main metric.
double main_time_us(const Reference& reference);

/// Throws an error with `file`, the line and the cause if the text is not a whole baseline.
Baseline parse_baseline(std::string_view text, const std::string& file);

/// The file's text. Every line with content names its case, so no merge can misplace one.
std::string to_text(const Baseline& baseline);

}  // namespace paceline
