#include "run/confirmation.hpp"

#include <algorithm>

namespace paceline {
namespace {

/// In a process of one test, a fault of the whole command is that test's.
void blame_lone_test(Side& side) {
  JobEvidence& evidence = side.evidence;
  if (side.job.tests.size() != 1 || !evidence.fault) return;
  evidence.cases.clear();
  evidence.cases[{*side.job.tests.begin(), {}}].add(*std::exchange(evidence.fault, std::nullopt));
}

void measure(Side& side, std::size_t attempt, const std::vector<CaseKey>& pending) {
  const Job& job = side.job;
  if (pending.empty()) {
    side.evidence.add_process(side.launch(attempt, {job.tests.begin(), job.tests.end()}),
                              [&](const Measurement& line) { return job.covers(line); });
  } else {
    std::set<std::string> names;
    for (const CaseKey& key : pending) names.insert(key.name);
    side.evidence.add_confirmation(side.launch(attempt, {names.begin(), names.end()}), pending);
  }
  blame_lone_test(side);
}

}  // namespace

std::set<CaseKey> cases_of(const std::vector<Side*>& sides) {
  std::set<CaseKey> keys;
  for (const Side* side : sides) {
    for (const auto& each : side->evidence.cases) keys.insert(keys.end(), each.first);
  }
  return keys;
}

void confirm(const std::vector<Side*>& sides, std::size_t layouts,
             const std::function<bool(const CaseKey&)>& wants_more) {
  std::vector<Side*> order = sides;
  std::vector<CaseKey> pending;
  for (std::size_t round = 0; round == 0 || !pending.empty(); ++round) {
    for (Side* side : order) measure(*side, round % layouts, pending);
    // In the order A B B A, so that neither a drift nor going first favours a side.
    std::reverse(order.begin(), order.end());
    pending.clear();
    for (const CaseKey& key : cases_of(sides)) {
      if (wants_more(key)) pending.push_back(key);
    }
  }
}

}  // namespace paceline
