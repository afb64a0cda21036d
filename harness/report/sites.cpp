#include "report/sites.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace paceline {
namespace {

constexpr std::size_t kMostSitesNamed = 3;

/// The count whose calls make up a gauge.
std::string_view counted_as(std::string_view key) {
  if (key == kTransferBytes) return kBytesCopied;
  return key == kPeakBytes ? kAllocations : key;
}

/// Lines move with every edit, so a function's sites count together.
double count_in_function(const std::vector<Site>& sites, const Site& site, bool by_entry) {
  double count = 0;
  for (const Site& each : sites) {
    if (each.gauge == site.gauge && (each.call == site.call || site.call.empty()) &&
        each.function == site.function && (!by_entry || each.entry == site.entry))
      count += each.count;
  }
  return count;
}

std::string describe(const Site& site) {
  return site.call + (site.function.empty() ? "" : " in " + site.function) +
         (site.place.empty() ? "" : " (" + site.place + ")") +
         (site.entry.empty() ? "" : " under " + site.entry);
}

}  // namespace

std::string describe_sites(std::string_view key, const std::vector<Site>& known,
                           const Processes& processes) {
  const std::vector<Site> sites = sites_of(processes);
  std::vector<std::string> all;
  std::vector<std::string> risen;
  for (const Site& each : sites) {
    if (each.gauge != counted_as(key)) continue;
    all.push_back(describe(each));
    // A trace's baseline has no calls, and so neither may what is held against it.
    Site alike = each;
    if (!known.empty() && known.front().call.empty()) alike.call.clear();
    const bool by_entry = std::any_of(known.begin(), known.end(), [&](const Site& site) {
      return site.gauge == each.gauge && site.function == each.function && !site.entry.empty();
    });
    if (count_in_function(sites, alike, by_entry) > count_in_function(known, alike, by_entry))
      risen.push_back(all.back());
  }
  return join(at_most(risen.empty() ? all : risen, kMostSitesNamed), ", ");
}

std::string from_sites(std::string_view key, const std::vector<Site>& known,
                       const Processes& processes) {
  const std::string sites = describe_sites(key, known, processes);
  return sites.empty() ? "" : "; from " + sites;
}

}  // namespace paceline
