#include "measure/leaks.hpp"

#include <algorithm>
#include <utility>

#include "base/machine.hpp"
#include "base/statistics.hpp"
#include "measure/pacing.hpp"
#include "measure/range.hpp"
#include "paceline/detail/run.hpp"

namespace paceline {
namespace {

/// A cache may take so many samples to fill.
constexpr std::size_t kLargestCache = 1024;
constexpr std::size_t kFewestLeakRounds = 2;
constexpr double kLeakSearchUs = 1e6;
constexpr double kMostLeakedBytes = 4e9;
constexpr double kPageBytes = 4096;
/// A level has all but stopped if it rises by less than this share of its average rate.
constexpr double kSteadyRate = 0.5;

/// How much more each call left; zero if none, or less than the heap wanders by.
double units_per_call(const Holdings& before, const Holdings& after, Resource resource,
                      double calls) {
  if (!before[resource] || !after[resource]) return 0;
  const double rate = (after[resource]->units - before[resource]->units) / calls;
  return rate > (resource == Resource::heap ? kLeastHeapLeakBytes : 0) ? rate : 0;
}

double bytes_per_call(const Holdings& before, const Holdings& after, double calls) {
  double bytes = 0;
  for (const Resource each : every<Resource>())
    bytes += units_per_call(before, after, each, calls) * after[each].value_or(Holding()).size;
  return bytes;
}

}  // namespace

const char* leak_gauge(Resource resource) {
  return Per<Resource, const char*>{{kLeakedBytes, kLeakedPinned, kLeakedStreams, kLeakedEvents,
                                     kLeakedGraphs, kLeakedObjects, kLeakedHeap,
                                     kLeakedPool}}[resource];
}

bool leaks_handles(const Readings& gauges) {
  const auto all = every<Resource>();
  return std::any_of(all.begin(), all.end(), [&](Resource each) {
    return gauge_of(leak_gauge(each)).unit == Unit::count && gauges.of(leak_gauge(each)) > 0;
  });
}

Ledgers::Ledgers() {
  for (const Resource each : every<Resource>()) {
    if (each < Resource::heap) ledgers_.emplace_back(each);
  }
}

void Ledgers::add(const std::vector<MemoryEvent>& of_call) {
  for (Ledger& ledger : ledgers_) ledger.add_call(of_call);
}

void Ledgers::add_reset(const std::vector<MemoryEvent>& events) {
  for (Ledger& ledger : ledgers_) ledger.add_reset(events);
}

Holdings Ledgers::holdings(Holdings others) const {
  for (std::size_t i = 0; i < ledgers_.size(); ++i)
    others.values.at(i) = {ledgers_[i].added_blocks(), ledgers_[i].block_bytes()};
  return others;
}

Holdings holdings_of_host(bool with_pool) {
  const detail::Interpreter& python = detail::interpreter();
  Holdings held;
  const double own_bytes = python.heap_bytes ? python.heap_bytes() : 0;
  if (with_pool && python.pool_bytes) held[Resource::pool] = {python.pool_bytes()};
  if (const Number bytes = os::heap_bytes()) held[Resource::heap] = {*bytes + own_bytes};
  return held;
}

void LeakSearch::note(const Holdings& before, const Holdings& after, double calls) {
  bytes_per_call_ = std::max(bytes_per_call_, bytes_per_call(before, after, calls));
  for (const Resource each : every<Resource>()) {
    has_grown_much_ = has_grown_much_ || units_per_call(before, after, each, calls) >
                                             (each == Resource::heap ? kPageBytes : 0);
  }
}

void LeakSearch::declare(const Holdings& held, Readings& gauges) {
  for (const Resource each : every<Resource>()) {
    if (held[each]) gauges[leak_gauge(each)] = 0;
  }
}

bool LeakSearch::finish(const CallMore& call_more, const std::function<double()>& now_us,
                        const Samples& samples, Measurement& out) const {
  const Range range("leaks");
  const double end_us = now_us() + kLeakSearchUs;
  const auto calls = static_cast<double>(samples.calls);
  const std::size_t most = std::min(calls_within(kLeakSearchUs, samples.time_us),
                                    calls_within(kMostLeakedBytes / 4, bytes_per_call_ * calls));
  // The first call may still fill what following it takes.
  const Holdings start = call_more(1);
  Holdings before = start;
  Per<Resource, double> rates;
  rates.values.fill(1);
  double followed = 0;
  // Each round is as long as all before it, so that a vector which doubles grows in every one.
  for (std::size_t made = samples.made + 1, round = 1;; ++round) {
    const std::size_t length = std::min(made, most);
    const Holdings after = call_more(length);
    const double more = static_cast<double>(length) * calls;
    followed += more;
    for (const Resource each : every<Resource>()) {
      const double rate = units_per_call(before, after, each, more);
      const bool goes_on = rate >= kSteadyRate * units_per_call(start, after, each, followed);
      rates[each] = rates[each] > 0 && goes_on ? rate : 0;
    }
    before = after;
    if (rates.values == Per<Resource, double>().values) break;
    const bool is_enough = made > kLargestCache ||
                           2 * followed * bytes_per_call(start, after, followed) > kMostLeakedBytes;
    if (round >= kFewestLeakRounds && (is_enough || now_us() > end_us)) {
      out.leaks_unproven = !is_enough;
      break;
    }
    made += length;
  }
  for (const Resource each : every<Resource>()) {
    if (rates[each] > 0)
      out.gauges[leak_gauge(each)] =
          round_to_digits(rates[each] * before[each]->size, each == Resource::heap ? 3 : 9);
  }
  return has_grown_much_ && rates.values == Per<Resource, double>().values;
}

void sample_when_filled(const detail::Options& options, Measurement& out,
                        const std::function<bool(const detail::Options&)>& sample) {
  Measurement blank = out;
  if (!sample(options)) return;
  const Measurement first = std::exchange(out, std::move(blank));
  detail::Options again = options;
  again.counters.clear();
  sample(again);
  out.warmup_us.at(0) = first.warmup_us.at(0);
  for (const auto& [key, number] : first.gauges) {
    if (counter_of(key)) out.gauges[key] = number;
  }
}

}  // namespace paceline
