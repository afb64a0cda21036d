#include "measure/census.hpp"

#include <utility>

#include "base/error.hpp"
#include "measure/pacing.hpp"
#include "measure/range.hpp"
#include "measure/sites.hpp"
#include "paceline/detail/run.hpp"

namespace paceline {
namespace {

/// Whether the GPU goes on, after the body has returned, for longer than the records explain.
bool outlasts_records(Caller& caller, const TracedSample& sample) {
  constexpr int kTries = 5;
  constexpr double kMostDrift = 1.1;
  constexpr double kMostGapUs = 5;
  constexpr double kMostWaitUs = 25;
  const double most_us = kMostDrift * (sample.gpu_us + sample.transfer_us) +
                         kMostGapUs * sample.operations + kMostWaitUs;
  for (int i = 0; i < kTries; ++i) {
    const double call_us = caller.time_by_host_us();
    if (call_us - caller.body_us <= most_us) return false;
  }
  return true;
}

}  // namespace

std::optional<Census> take_census(Caller& caller, bool with_sites,
                                  const std::function<bool()>& finds_neighbour, Measurement& out) {
  const Range range("census");
  const detail::Interpreter& python = detail::interpreter();
  for (int tries = 0; tries < kMostFruitlessBursts; ++tries) {
    caller.device().rehearse([&] {
      caller.prepare();
      caller.call();
      caller.device().synchronize();
    });
    DriverCalls calls;
    caller.ledgers = {};
    auto samples = caller.trace(1, Records::concurrent, [&] {
      if (python.begin_peak) python.begin_peak();
      calls = caller.device().count_calls([&] { caller.call(); }, with_sites);
      if (python.end_peak) out.gauges[kPoolPeakBytes] = python.end_peak();
    });
    if (samples.empty() || samples[0].launches < calls.direct_launches) continue;
    TracedSample& sample = samples[0];
    const std::string& old = calls.older_cupti;
    if (calls.unseen.empty() && sample.launcher.empty() && !old.empty() &&
        outlasts_records(caller, sample)) {
      if (finds_neighbour()) throw Unavailable{"a shared GPU hides what CUPTI misses. " + old};
      calls.unseen = "the body has work that CUPTI does not see. " + old;
    }
    if (!calls.unseen.empty())
      return Census{std::move(calls), {}, {}, 0, {}};  // Its counts would be too low.
    if (sample.operations == 0) {
      throw Error("the body did no GPU work. Launch the work inside it, or use host() for gpu()" +
                  (old.empty() ? "" : ". Or it has work that CUPTI does not see. " + old));
    }
    out.gauges[kOperations] = sample.operations;
    out.gauges[kLaunches] = sample.launches;
    out.gauges[kBytesCopied] = sample.bytes_copied;
    const Ledgers ledgers = std::exchange(caller.ledgers, {});
    count_sites(calls, sample.records, ledgers, caller.gives_stream(), out);
    out.gauges[kLaunchCalls] = calls.direct_launches + calls.graph_launches;
    out.traits[Trait::graph_launches] = calls.graph_launches;
    out.traits[Trait::pool_threshold_bytes] = calls.pool_threshold_bytes;
    // A graph allocates with no call to the driver.
    const double graph_bytes =
        calls.graph_launches > 0
            ? caller.device().graph_memory_bytes([&] { caller.time_by_host_us(); })
            : 0;
    out.gauges[kPeakBytes] = graph_bytes + ledgers.of(Resource::device).peak_bytes();
    const Fingerprint fingerprint = fingerprint_call(sample, calls.arguments);
    return Census{std::move(calls), std::move(sample), ledgers.holdings(), graph_bytes,
                  fingerprint};
  }
  return std::nullopt;
}

}  // namespace paceline
