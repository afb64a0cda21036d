#pragma once

// Concurrent records slow a kernel by up to 0.55 ps for each of its threads: 9% of a streaming
// kernel. Two other timers are free of that, and have faults of their own, which only ever add
// time. Where one of them is surely lower, the difference is what tracing cost.

#include <map>
#include <string>
#include <vector>

#include "measure/trace.hpp"

namespace paceline {

enum class SecondTimer {
  none,            ///< The kernels have too few threads to be slowed.
  serial_records,  ///< They undo overlap, read nothing true of a graph, and let a hot card cool.
  gated_events     ///< They count every gap, and so any wait for the host or for a copy.
};

SecondTimer second_timer_for(const std::vector<TracedSample>& samples, double sm_count,
                             bool launches_graphs, bool is_sustained);

struct TracingCost {
  std::map<std::string, double> by_kernel_us;  ///< What tracing surely added to a sample.
  double likely_us = 0;  ///< What it added to all, if the medians are taken at their word.
};

TracingCost cost_by_serial_records(const std::vector<TracedSample>& concurrent,
                                   const std::vector<TracedSample>& serial, double tick_us);

/// `events_us` are times of the same sample between events, and `idle_us` those of a marker kernel.
TracingCost cost_by_events(const std::vector<TracedSample>& concurrent,
                           const std::vector<double>& events_us, double idle_us, double tick_us);

/// Takes the cost out of each sample, in proportion to its time.
void remove_cost(std::vector<TracedSample>& samples, const TracingCost& cost, double sm_count);

}  // namespace paceline
