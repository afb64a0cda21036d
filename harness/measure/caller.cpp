#include "measure/caller.hpp"

#include "measure/range.hpp"

namespace paceline {

void Caller::prepare() {
  if (!has_preparation()) return;
  const Range range("reset");
  if (options_.reset) options_.reset(device_.stream(), 1);
  device_.synchronize();
  if (options_.cold_cache) device_.evict_cache();
}

double Caller::time_by_host_us() {
  prepare();
  return time_prepared_call_us();
}

double Caller::time_prepared_call_us() {
  const Range range("sample");
  const double start = device_.now_us();
  call();
  body_us = per_call(device_.now_us() - start);
  device_.synchronize();
  const double time_us = device_.now_us() - start;
  slow_calls.note(time_us);
  return per_call(time_us);
}

void Caller::follow(std::size_t count) {
  while (count-- > 0) {
    time_by_host_us();
    ledgers.add(device_.take_memory_events());
  }
}

std::vector<TracedSample> Caller::trace(std::size_t count, Records records,
                                        const Device::Work& work) {
  const auto burst = [&] {
    for (std::size_t i = 0; i < count; ++i) {
      prepare();
      ledgers.add_reset(device_.take_memory_events());
      device_.mark(Activity::Kind::open);  // It also closes the sample before.
      {
        const Range range("sample");
        const double start = device_.now_us();
        work();
        device_.synchronize();
        // CUPTI sets its buffers up in the first.
        if (i > 0 && records == Records::concurrent) slow_calls.note(device_.now_us() - start);
      }
      ledgers.add(device_.take_memory_events());
      if (has_preparation() || i + 1 == count) device_.mark(Activity::Kind::close);
    }
  };
  return valid_samples(device_.trace(burst, records), count);
}

std::vector<TracedSample> Caller::trace(std::size_t count, Records records) {
  return trace(count, records, [&] { call(); });
}

}  // namespace paceline
