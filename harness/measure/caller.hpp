#pragma once

#include <vector>

#include "measure/device.hpp"
#include "measure/leaks.hpp"
#include "measure/slow_calls.hpp"

namespace paceline {

/// Calls a GPU case's body, each time after its untimed reset and eviction.
class Caller {
 public:
  Caller(Device& device, const detail::Options& options, const detail::Calls& body)
      : device_(device), options_(options), body_(body) {}

  Device& device() const { return device_; }
  bool gives_stream() const { return options_.takes_stream; }
  bool has_preparation() const { return options_.reset || options_.cold_cache; }
  void prepare();
  /// Enqueues the calls of one sample, and does not wait.
  void call() {
    ++samples_made;
    body_(device_.stream(), calls);
  }

  /// The wall time of one call.
  double time_by_host_us();
  double time_prepared_call_us();

  /// The valid ones of so many samples of `work`, which calls the body.
  std::vector<TracedSample> trace(std::size_t count, Records records, const Device::Work& work);
  std::vector<TracedSample> trace(std::size_t count, Records records);

  /// Makes so many samples, and adds what they take and give back to the ledgers.
  void follow(std::size_t count);

  double per_call(double amount) const { return amount / static_cast<double>(calls); }

  std::size_t calls = 1;  ///< Calls of the body in one sample.
  std::size_t samples_made = 0;
  double body_us = 0;         ///< How long the last timed call took to return.
  Ledgers ledgers;            ///< Of the samples that were traced or followed.
  SlowCallSearch slow_calls;  ///< It has seen every sample since it was last reset.

 private:
  Device& device_;
  const detail::Options& options_;
  const detail::Calls& body_;
};

}  // namespace paceline
