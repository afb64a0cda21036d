#pragma once

// What the machine may have done to a process.

#include <string>

#include "judge/band.hpp"
#include "judge/kind.hpp"

namespace paceline {

/// Canaries slower by more than this are a neighbour under MPS or MIG, or a sick card: no kind is.
constexpr double kSlowestKind = 0.30;

/// A case can move this much between kinds of card whose canaries barely differ.
constexpr double kUsualKindReach = 0.07;

// Each of these says what disturbed a process, and is empty if nothing did.
// `usual_mhz` is the clock to expect.

std::string gpu_sharing(const Measurement& process);
std::string clock_drop(const Measurement& process, const Number& usual_mhz);

/// Why none of the process's times can count.
std::string disturbance(const Measurement& process, const Number& usual_mhz);

/// Why the times that depend on the host cannot count.
std::string host_disturbance(const Measurement& process);

/// Whether the metric is the whole time of a case that runs no GPU work that Paceline can see.
bool is_host_time(const Times& times, Metric metric);

/// How far the machine alone could move a band's edges for one process.
struct Leeway {
  double lower_us = 0;
  double limit_us = 0;
  double flattery = 1;    ///< How many times faster than the reference's clock this one ran.
  std::string cause;      ///< What moved the limit.
  bool card_only = true;  ///< Nothing but the kind of card moved it.
};

/// `host_part_us` is the part of the limit that a slower host stretches.
Leeway leeway_for(const Measurement& process, Metric metric, const Band& band, double host_part_us,
                  const Reference& reference, const Kinship& kinship);

}  // namespace paceline
