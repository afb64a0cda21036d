#include "run/values.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "run/discovery.hpp"

namespace paceline {
namespace {

/// Adds the value that the listing gives each test, under each label that its sweep has.
void add_listed(std::map<std::string, Sweep>& met, const Suite& suite, const Baseline& baseline) {
  std::multimap<std::string, const std::pair<const std::string, Sweep>*> tests_of;
  for (const auto& test : list_tests(suite).values)
    tests_of.emplace(without_places(test.first, test.second), &test);
  std::set<std::pair<std::string, std::string>> labels;
  for (const auto& [name, entry] : baseline.cases) {
    for (const std::string& test : possible_owners(name))
      labels.emplace(without_places(test, entry.setup.sweep), name.substr(test.size()));
  }
  for (const auto& [sweep, label] : labels) {
    for (auto [each, end] = tests_of.equal_range(sweep); each != end; ++each)
      met.emplace(each->second->first + label, each->second->second);
  }
}

}  // namespace

void SweepValues::add(const Suite& suite, const CaseKey& key, const Sweep& sweep) {
  if (!key.device.empty() && !(sweep == Sweep()))
    met_[{suite.variant, suite.name}][key.device][key.name] = sweep;
}

void SweepValues::follow(const Suite& suite, const std::set<std::string>& ran,
                         Baselines& baselines) {
  for (const auto& [device, own] : met_[{suite.variant, suite.name}]) {
    baselines.follow(suite, device, [suite, ran, &own = own](const Baseline& baseline) {
      const auto is_at_home = [&](const auto& each) {
        const auto entry = baseline.cases.find(each.first);
        return entry != baseline.cases.end() && !contradict(entry->second.setup.sweep, each.second);
      };
      if (baseline.cases.empty() || std::all_of(own.begin(), own.end(), is_at_home))
        return NewNames();
      Met met = own;
      if (!ran.empty()) add_listed(met, suite, baseline);
      return moved_values(baseline, met, ran.empty() || !list_tests(suite).values.empty());
    });
  }
}

void follow_listed_values(const Suite& suite, const std::string& device, Baselines& baselines) {
  baselines.follow(suite, device, [suite](const Baseline& baseline) {
    std::map<std::string, Sweep> met;
    add_listed(met, suite, baseline);
    return moved_values(baseline, met, true);
  });
}

}  // namespace paceline
