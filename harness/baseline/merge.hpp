#pragma once

// Two branches' versions of a baseline, made one.

#include "model/baseline.hpp"

namespace paceline {

/// Takes what either side changed since `base`, which may be null. Where both changed a group, the
/// lower limits stand: the merged code then has to show that it needs more.
Case merge(const Case* base, const Case& ours, const Case& theirs);

/// The same for the cases of a file. A case that both sides added is one case.
Baseline merge(const Baseline& base, const Baseline& ours, const Baseline& theirs);

}  // namespace paceline
