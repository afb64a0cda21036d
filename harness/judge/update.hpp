#pragma once

#include <optional>
#include <string>

#include "judge/judge.hpp"

namespace paceline {

struct UpdateRules {
  Policy policy;
  std::string accept;  ///< The reason given; empty without consent.
  bool prune = false;
  bool refresh = false;
  std::string date;
  std::string commit;
};

enum class Change {
  failed,       ///< An error, or a build that is not optimized.
  refused,      ///< It needs `--accept`.
  disturbed,    ///< The machine was not fit to record.
  unconfirmed,  ///< Too few processes were given.
  accepted,
  pruned,
  faster,
  recounted,
  added,
  new_kind,
  missing,       ///< Left in place, without `--prune`.
  not_measured,  ///< Skipped, or no GPU.
  unchanged
};
constexpr std::array<std::string_view, 13> names(Change /*tag*/) {
  return {"error",     "refused", "disturbed", "unconfirmed", "accepted", "pruned",   "faster",
          "recounted", "added",   "new kind",  "missing",     "skipped",  "unchanged"};
}

/// What `update` does about one case.
struct Update {
  Change change = Change::unchanged;
  std::string note;
  std::vector<std::string> details;
  Number from_us;
  Number to_us;
  std::optional<Entry> entry;         ///< Replaces the case's entry.
  std::optional<Acceptance> removal;  ///< Removes it.
};

/// Whether a reference could use another process, beyond the fit ones among these.
bool needs_more_to_record(const std::vector<Measurement>& processes);

Update plan_update(const std::vector<Measurement>& processes, const Entry* entry,
                   const UpdateRules& rules);

/// The time that stands for a reference in a table: the median of its main metric.
double main_time_us(const Reference& reference);

}  // namespace paceline
