#include "run/confirmation.hpp"

#include <algorithm>

#include "run/sharing.hpp"

namespace paceline {
namespace {

/// In a process of one test, a fault of the whole command is that test's.
void blame_lone_test(Side& side) {
  JobEvidence& evidence = side.evidence;
  if (side.job.tests.size() != 1 || !evidence.fault) return;
  evidence.cases.clear();
  evidence.cases[{*side.job.tests.begin(), {}}].add(*std::exchange(evidence.fault, std::nullopt));
}

std::vector<std::string> names_of(const std::vector<CaseKey>& keys) {
  std::set<std::string> names;
  for (const CaseKey& key : keys) names.insert(key.name);
  return {names.begin(), names.end()};
}

/// For the cases named; with none, the job's first process.
Order order_for(const Job& job, std::size_t attempt, const std::vector<CaseKey>& keys, Task task) {
  Order order{attempt, names_of(keys), task, shares_processes(job), job.ahead};
  // The runner gives a test that shared its times in vain all its processes alone.
  order.retries = !order.is_shared || task == Task::count_work;
  if (keys.empty()) {
    order.wanted.assign(job.tests.begin(), job.tests.end());
    return order;
  }
  if (order.ahead) order.ahead->seconds *= kPatienceWithKnownTests;
  if (task == Task::time) order.sequel.repeats = kProcesses - std::min(attempt + 1, kProcesses);
  return order;
}

void count_work(Side& side, std::vector<CaseKey> keys) {
  const auto cannot = [&](const CaseKey& key) { return !side.evidence.can_count_work(key); };
  keys.erase(std::remove_if(keys.begin(), keys.end(), cannot), keys.end());
  if (!keys.empty())
    side.evidence.add_work(side.launch(order_for(side.job, 0, keys, Task::count_work)), keys);
}

void measure(Side& side, std::size_t attempt, const std::vector<CaseKey>& pending) {
  Output output = side.launch(order_for(side.job, attempt, pending, Task::time));
  if (pending.empty()) {
    side.evidence.add_process(std::move(output),
                              [&](const Measurement& line) { return side.job.covers(line); });
  } else {
    side.evidence.add_confirmation(std::move(output), pending);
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
             const std::function<std::optional<Task>(const CaseKey&)>& wants_more) {
  std::vector<Side*> order = sides;
  std::vector<CaseKey> pending;
  std::vector<CaseKey> uncounted;
  for (std::size_t round = 0; round == 0 || !pending.empty() || !uncounted.empty();) {
    if (round == 0 || !pending.empty()) {
      for (Side* side : order) measure(*side, round % layouts, pending);
      // In the order A B B A, so that neither a drift nor going first favours a side.
      std::reverse(order.begin(), order.end());
      ++round;
    } else {
      for (Side* side : order) count_work(*side, uncounted);
    }
    pending.clear();
    uncounted.clear();
    for (const CaseKey& key : cases_of(sides)) {
      const std::optional<Task> task = wants_more(key);
      const auto can_count = [&](const Side* side) { return side->evidence.can_count_work(key); };
      if (task == Task::time) pending.push_back(key);
      if (task == Task::count_work && std::any_of(sides.begin(), sides.end(), can_count))
        uncounted.push_back(key);
    }
  }
}

}  // namespace paceline
