#pragma once

#include <optional>

#include "measure/caller.hpp"

namespace paceline {

/// What untimed calls showed.
struct Census {
  DriverCalls calls;
  TracedSample sample;
};

/// Counts what one call does, and the memory that it holds and leaves behind, into `out`. Nothing
/// if CUPTI keeps losing records. Throws if the body does no GPU work.
std::optional<Census> take_census(Caller& caller, double call_us, Measurement& out);

}  // namespace paceline
