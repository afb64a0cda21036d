#pragma once

#include "measure/caller.hpp"

namespace paceline {

/// The search for leaks in a GPU case.
class GpuLeaks {
 public:
  GpuLeaks(Caller& caller, Measurement& out) : caller_(caller), out_(out) {}

  /// Takes what some traced calls left in their ledgers.
  void note_traced(const Holdings& left, double calls);

  /// Watches the host's heap through `take_samples`, in which nothing may be traced.
  void watch_host(const DriverCalls& of_call, const Device::Work& take_samples);

  /// Looks longer, if there was a sign. Returns whether a cache has filled.
  bool finish(double sample_us);

 private:
  double heap_bytes_per_launch();

  Caller& caller_;
  Measurement& out_;
  LeakSearch search_;
};

}  // namespace paceline
