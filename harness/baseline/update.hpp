#pragma once

#include <optional>
#include <string>

#include "baseline/consent.hpp"
#include "baseline/groups.hpp"
#include "judge/judge.hpp"

namespace paceline {

struct UpdateRules {
  Policy policy;
  Consent consent;
  Origin origin;
  const std::map<std::string, Kind>* kinds = nullptr;  ///< Those that the case's file has.
  bool is_stale = false;      ///< The result is older than a reason or a rename in the baseline.
  bool is_first = false;      ///< This same update made the case, so no stored limit can rise.
  bool failed_pairs = false;  ///< In its run, it was slower than a reference build.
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
  left,          ///< It passed, but recording it would raise a limit or an excuse.
  missing,       ///< Left in place, without `--prune`.
  not_measured,  ///< Skipped, or no GPU.
  unchanged
};
constexpr std::array<std::string_view, 14> names(Change /*tag*/) {
  return {"error",     "refused", "disturbed", "unconfirmed", "accepted", "pruned",  "faster",
          "recounted", "added",   "new kind",  "left",        "missing",  "skipped", "unchanged"};
}

/// What `update` does about one case.
struct Update {
  Change change = Change::unchanged;
  Need need = Need::nothing;
  bool is_stale = false;
  bool failed_pairs = false;
  bool dropped_kinds = false;
  Groups held;                       ///< Those that differ, and would take a reason.
  std::vector<Effect> obstacles;     ///< Why it is `disturbed`.
  std::optional<Mismatch> mismatch;  ///< Between its own processes.
  Number from_us;
  Number to_us;
  Number outlier_us;  ///< A time that was left out.
  std::optional<Reference> recorded;
  std::optional<Case> entry;    ///< Takes the case's place. A new one has no id yet.
  std::optional<Case> removed;  ///< Leaves that place.
};

/// `result` is the case as `judge` found it against `entry` and `card`, with evidence and
/// reference.
Update plan_update(const CaseResult& result, const Case* entry, const Card& card,
                   const UpdateRules& rules);

}  // namespace paceline
