#include "measure/sites.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace paceline {
namespace {

constexpr std::size_t kMostSitesOfGauge = 16;

class Tally {
 public:
  void add(const char* gauge, const DriverCall& call) {
    counts_[gauge] += 1;
    if (call.stack.empty()) return;
    auto [function, place] = call.python;
    if (function.empty()) {
      const CallingFunction found = calling_function(frames_of(call.stack), call.kernel);
      std::tie(function, place) = std::tie(found.function, found.through);
    }
    sites_[{gauge, call.name, function, place}] += 1;
  }

  double count_of(const char* gauge) { return counts_[gauge]; }

  /// The most frequent first.
  std::vector<Site> sites() const {
    std::vector<Site> all;
    for (const auto& [key, count] : sites_) all.push_back({key[0], key[1], key[2], key[3], count});
    std::stable_sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.count > b.count; });
    std::map<std::string, std::size_t> kept;
    const auto is_spare = [&](const Site& each) { return ++kept[each.gauge] > kMostSitesOfGauge; };
    all.erase(std::remove_if(all.begin(), all.end(), is_spare), all.end());
    return all;
  }

 private:
  std::map<std::string, double> counts_;
  std::map<std::array<std::string, 4>, double> sites_;
};

}  // namespace

void count_sites(const DriverCalls& calls, const std::vector<Activity>& records,
                 const Ledgers& ledgers, bool was_given_stream, Measurement& out) {
  std::map<std::uint32_t, const Activity*> by_call;
  for (const Activity& record : records) by_call.emplace(record.call, &record);
  Tally tally;
  Polling polling;
  for (const DriverCall& call : calls.made) {
    const CallFacts& facts = call.facts;
    const auto found = by_call.find(call.id);
    const Activity* record = found == by_call.end() ? nullptr : found->second;
    const bool starts_loop = polling.starts_loop(
        facts.kind, call.is_pending ? std::optional(call.handle) : std::nullopt);
    if (is_wait(facts, record) || starts_loop) tally.add(kWaits, call);
    if (facts.kind == CallKind::synchronization || facts.kind == CallKind::blocking_copy)
      tally.add(kSynchronizations, {});
    if (facts.kind == CallKind::allocation) tally.add(kAllocations, call);
    if (facts.handling != Handling::none && facts.handling != Handling::gives_back &&
        ledgers.of(facts.resource).holds(call.handle))
      tally.add(leak_gauge(facts.resource), call);
    if (record == nullptr || facts.kind == CallKind::synchronization) continue;
    if (record->bytes > 0 && facts.kind != CallKind::graph_launch) tally.add(kBytesCopied, call);
    if (was_given_stream && record->stream == calls.default_stream) tally.add(kDefaultStream, call);
  }
  for (const char* gauge : {kWaits, kSynchronizations, kAllocations})
    out.gauges[gauge] = tally.count_of(gauge);
  if (was_given_stream) out.gauges[kDefaultStream] = tally.count_of(kDefaultStream);
  out.sites = tally.sites();
}

}  // namespace paceline
