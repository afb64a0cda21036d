#pragma once

// From where each process stands to a verdict.

#include <vector>

#include "judge/band.hpp"
#include "model/verdict.hpp"

namespace paceline {

/// Where one process stands to one band.
enum class Standing {
  under,
  inside,
  near_limit,  ///< Inside, but by so little that luck or a fast machine may be why.
  excused,     ///< Beyond, but the machine may be the cause.
  beyond,
  far_beyond,  ///< By more than the reference's own spread.
  grossly_beyond
};

Standing standing_of(double time_us, const Band& band, const Machine& machine);

/// The effects that bear on a band.
std::vector<Effect> excuses_for(const Band& band, const Machine& machine);

/// How the processes came to be.
enum class Sequence {
  confirming,  ///< Each was started because those before it left the verdict open.
  given        ///< They are all that there will be.
};

struct Decision {
  Verdict verdict = Verdict::pass;
  bool settled = true;  ///< Another process would add nothing.
  bool unstable = false;
};

Decision decide(const std::vector<Standing>& standings, bool several_modes, Sequence sequence);

/// A gauge fails only if it is beyond its limit in nearly every process. Some of the `processes`
/// may have no standing. `is_exact` says that no noise moves it, so that one given process can
/// decide.
Decision decide_gauge(const std::vector<Standing>& standings, std::size_t processes, bool is_exact,
                      Sequence sequence);

/// What two decisions about one case come to.
Decision worse_of(const Decision& a, const Decision& b);

}  // namespace paceline
