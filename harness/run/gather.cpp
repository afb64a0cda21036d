#include "run/gather.hpp"

#include <algorithm>

#include "run/evidence.hpp"
#include "run/gpus.hpp"
#include "run/launch.hpp"

namespace paceline {
namespace {

/// In a process of one test, a fault of the whole command is that test's.
void blame_lone_test(Evidence& evidence, const Job& job) {
  if (job.tests.size() != 1 || !command_failed(evidence)) return;
  Measurement failure = evidence.begin()->second.front();
  failure.name = *job.tests.begin();
  evidence.clear();
  evidence[{failure.name, failure.device.name}] = {failure};
}

}  // namespace

const Entry* Gatherer::entry(const Job& job, const Evidence::value_type& each) {
  const auto failed = [](const Measurement& process) { return process.status == Status::error; };
  if (std::any_of(each.second.begin(), each.second.end(), failed)) return nullptr;
  return baselines_.entry(job.suite, each.first);
}

Evidence Gatherer::gather(Job& job, const WantsMore& wants_more) {
  baselines_.store(job.suite.baselines);  // A wrong revision fails before anything is measured.
  if (!job.evidence) return run(job, wants_more);
  Evidence evidence = std::move(*job.evidence);
  std::set<std::string> devices;
  for (const auto& each : evidence) devices.insert(each.first.device);
  devices.erase("");
  account_for_baselines(evidence, job, devices, baselines_);
  return evidence;
}

Evidence Gatherer::run(const Job& job, const WantsMore& wants_more) {
  const std::optional<os::Lock> reservation = reserve_device(job.suite);
  Launcher launcher(job.suite, scratch_);
  std::vector<Measurement> first = launcher.measure(0, {job.tests.begin(), job.tests.end()});
  std::set<std::string> devices;
  for (const Measurement& line : first) {
    if (!line.device.name.empty() && line.status != Status::unavailable)
      devices.insert(line.device.name);
  }
  devices_.insert(devices.begin(), devices.end());

  Evidence evidence;
  add_process(evidence, job, std::move(first));
  blame_lone_test(evidence, job);
  account_for_baselines(evidence, job, devices, baselines_);

  std::vector<CaseKey> pending;
  for (const auto& each : evidence) pending.push_back(each.first);
  for (std::size_t round = 1;; ++round) {
    const auto is_done = [&](const CaseKey& key) {
      const auto& each = *evidence.find(key);
      return each.second.back().status != Status::measured ||
             !wants_more(each.second, entry(job, each));
    };
    pending.erase(std::remove_if(pending.begin(), pending.end(), is_done), pending.end());
    if (pending.empty()) break;

    // Rounds past the seventh replace disturbed processes, with the same seven buffer layouts.
    add_confirmation(evidence, pending, launcher.measure(round % kProcesses, names_of(pending)));
  }
  blame_lone_test(evidence, job);
  return evidence;
}

}  // namespace paceline
