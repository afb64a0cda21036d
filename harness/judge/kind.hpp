#pragma once

#include <string>
#include <vector>

#include "model/baseline.hpp"
#include "model/measurement.hpp"

namespace paceline {

using CanaryTimes = Per<Canary, std::vector<double>>;

/// How this card stands to the nearest one that an entry knows.
struct Kinship {
  std::size_t reference = 0;  ///< Its index in the entry.
  bool familiar = true;
  bool doubtful = false;  ///< Familiar so far, but a canary is off, and more processes may tell.
  double slower_by = 0;   ///< The largest share by which a canary is slower, beyond noise.
  double faster_by = 0;
  std::string difference;  ///< As in `random +10.6%`.
};

CanaryTimes canaries_of(const std::vector<const Measurement*>& processes);

/// Picks the reference whose canaries are nearest, and says whether it is the same kind of card.
Kinship find_kin(const Entry& entry, const CanaryTimes& canaries);

}  // namespace paceline
