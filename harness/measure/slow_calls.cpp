#include "measure/slow_calls.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "measure/range.hpp"

namespace paceline {
namespace {

/// Without a sign, a first process sees so many calls in all, if the rest take no longer than this.
constexpr double kGlanceCalls = 52;
constexpr double kGlanceUs = 1e4;

/// After a sign, it gives up if so many calls have no slow one, and is sure after so many.
constexpr std::size_t kCallsToGiveUp = 150;
constexpr std::size_t kCallsToBeSure = 500;
constexpr double kSlowCallSearchUs = 1e6;

}  // namespace

void SlowCallSearch::note(double time_us) {
  seen_ += 1;
  slowest_us_ = std::max(slowest_us_, time_us);
}

void SlowCallSearch::finish(const Clocks& clocks, double sample_us, bool is_thorough,
                            Measurement& out) const {
  const Range range("slow calls");
  const double slow_us = least_slow_call_us(sample_us);
  const double wanted = is_thorough ? calls_watched(sample_us)
                                    : std::min(kGlanceCalls - seen_, kGlanceUs / sample_us);
  bool has_sign = slowest_us_ > slow_us;
  for (int made = 1; made <= wanted && !has_sign; ++made)
    has_sign = clocks.time_sample_us() > slow_us;
  out.gauges[kRareCalls] = 0;
  if (!has_sign) return;

  std::vector<double> times_us;
  double spent_us = 0;
  double slow_calls = 0;
  const double waited_us = clocks.cpu_wait_us();
  while (times_us.size() < (slow_calls > 0 ? kCallsToBeSure : kCallsToGiveUp) &&
         spent_us < kSlowCallSearchUs) {
    spent_us += times_us.emplace_back(clocks.time_sample_us());
    if (times_us.back() > slow_us) slow_calls += 1;
  }
  const auto calls = static_cast<double>(times_us.size());
  const double added_us = added_by_slow_calls_us(times_us);
  // Waits for a core make slow calls of any body.
  if (added_us * calls <= 2 * (clocks.cpu_wait_us() - waited_us)) {
    if (added_us > gauge_of(kRareCalls).tolerance.share * sample_us) out.gauges.erase(kRareCalls);
    return;
  }
  out.gauges[kRareCalls] = round_to_digits(added_us, 4);
  out.traits[Trait::calls_per_slow_call] = std::round(calls / std::max(slow_calls, 1.0));
}

}  // namespace paceline
