#pragma once

// Law 2: consent covers what it names. Which cases it names is for the selection to say.

#include <optional>
#include <string>

#include "model/verdict.hpp"

namespace paceline {

/// What `update` would have to do about a result. `check` gives its advice by this too.
enum class Need {
  nothing,
  first_baseline,
  evidence,  ///< Other device code or work passes, or the baseline lacks either, or its value or
             ///< name.
  gauges,    ///< The reference lacks one, or one has fallen.
  raised,    ///< It passes, but a count rose or a gauge is gone. Only a reason records that.
  gain,
  kind,            ///< The card is of a new kind, and inside the band.
  better_machine,  ///< The case is slow, and this machine cannot say why.
  // Those below raise a limit.
  slower_kind,
  slower,  ///< Or measured otherwise.
  refresh,
  removal
};

Need need_of(const CaseResult& result, const Evidence& evidence);
inline Need need_of(const CaseResult& result) { return need_of(result, result.evidence); }

inline bool needs_reason(Need need) { return need >= Need::slower_kind; }

inline bool is_optional(Need need) { return need >= Need::evidence && need <= Need::raised; }

/// Whether more processes would give `update` something to record.
inline bool records_times(Need need) {
  return need != Need::nothing && need != Need::better_machine && need != Need::removal;
}

/// The options of `update` that allow a limit to rise.
struct Consent {
  std::optional<std::string> reason;
  bool prune = false;
  bool refresh = false;

  bool covers(Need need) const {
    if (need == Need::removal) return reason && prune;
    return reason && (refresh || !prune);
  }
};

}  // namespace paceline
