#include "measure/work.hpp"

#include "base/error.hpp"
#include "base/machine.hpp"
#include "measure/caller.hpp"
#include "model/protocol.hpp"

namespace paceline {
namespace {

/// More than one, to see how much the work of a kernel that polls, or follows its data, varies.
constexpr std::size_t kCountedCalls = 3;

/// A failure of the profiler's. Those of the body stay errors.
struct Refusal {
  std::string reason;
};

template <class Step>
void profile(Step step) {
  try {
    step();
  } catch (const Error& error) {
    throw Refusal{error.what()};
  }
}

}  // namespace

bool counts_work() { return os::is_on(os::environment(protocol::kWork)); }

void count_work(Device& device, const detail::Options& options, const detail::Calls& body,
                Measurement& measurement) {
  device.describe(measurement);
  Caller caller(device, options, body);
  measurement.warmup_us = {caller.time_by_host_us()};
  // Nothing judges this time, but the test may look at it.
  measurement.samples_us[Metric::gpu] =
      measurement.samples_us[Metric::wall] = {caller.time_by_host_us()};
  measurement.setup.timer = "profiler";
  try {
    profile([&] { device.profiler().start(kCountedCalls); });
    for (std::size_t i = 0; i < kCountedCalls; ++i) {
      caller.prepare();
      profile([&] { device.profiler().open(std::to_string(i)); });
      caller.time_prepared_call_us();
      profile([&] { device.profiler().close(); });
    }
    profile([&] { measurement.work = device.profiler().finish(kCountedCalls); });
  } catch (const Refusal& refusal) {
    measurement.work_note = refusal.reason;
  }
}

}  // namespace paceline
