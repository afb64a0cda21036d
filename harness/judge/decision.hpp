#pragma once

#include <vector>

#include "model/verdict.hpp"

namespace paceline {

/// A reference has this many processes, and a check runs at most as many.
constexpr std::size_t kProcesses = 7;

/// So many processes must agree before a change is believed.
constexpr std::size_t kConfirmations = 3;

/// Where one process stands to one limit.
enum class Standing {
  under,
  inside,
  near_limit,  ///< Inside, but by so little that luck or a fast clock may be why.
  excused,     ///< Beyond, but the machine may be the cause.
  beyond,
  far_beyond  ///< By more than the reference's own spread.
};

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

}  // namespace paceline
