#include "run/unjudged.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "baseline/names.hpp"
#include "run/discovery.hpp"
#include "run/gpus.hpp"
#include "run/kernel_check.hpp"
#include "run/values.hpp"

namespace paceline {
namespace {

const Absence& not_measured() {
  static const Absence absence{
      Status::skipped, "it has a baseline, but was not measured: deleted, renamed or disabled",
      Skip::by_edit};
  return absence;
}

Absence left_out_of_results(const CaseKey& /*key*/) {
  return {Status::skipped,
          "it has a baseline, but these results leave it out. Give those of every shard, or "
          "select with -R, --suite or --no-kernels",
          Skip::not_run};
}

/// Adds this machine's CPU, and its GPU if no case has named one: that may be because all are gone.
Devices with_this_machine(Devices devices) {
  devices.add(os::cpu_model());
  if (devices.names().size() > 1) return devices;
  const std::vector<Gpu> gpus = visible_gpus(visible_devices());
  if (!gpus.empty()) devices.add(gpus.front().name);
  return devices;
}

/// Whether the job had to measure a case. A test named `a/b` is no part of the test `a`.
bool expects(const Job& job, const CaseKey& key) {
  if (!job.covers(key)) return false;
  const std::string& name = key.name;
  const std::string* own = owner_among(job.tests, name);
  if (own == nullptr || *own == name) return true;
  const std::vector<std::string>& listed = list_tests(job.suite).enabled;
  return std::none_of(listed.begin(), listed.end(), [&](const std::string& test) {
    return test.size() > own->size() && belongs_to(name, test);
  });
}

/// The baselines that a run answers for.
struct Scope {
  const Job& job;
  Devices devices;  ///< Those on which each case was to be measured.
  std::function<Absence(const CaseKey&)> why;

  // A command that stops measuring on the GPU, or on the host, no longer names that device either.
  std::vector<const Baseline*> elsewhere{};
  bool lacks_gpu = false;
  bool lacks_host = false;
  std::function<Devices()> this_machine = [] { return Devices(); };
};

struct Missing {
  CaseKey key;
  Absence absence;
  std::optional<CaseKey> skip{};  ///< The line of its test, which makes way for it.
};

/// Whether a case was seen or pruned on any device.
bool is_accounted_for(const std::string& name, const JobEvidence& seen, const Scope& scope) {
  const auto own = seen.cases.lower_bound({name, {}});
  const auto pruned_it = [&](const Baseline* each) {
    return each->removed.count(name) > 0 && each->cases.count(name) == 0;
  };
  return (own != seen.cases.end() && own->first.name == name) ||
         std::any_of(scope.elsewhere.begin(), scope.elsewhere.end(), pruned_it);
}

/// The one search. Throws if the file of one of the scope's devices is broken.
std::vector<Missing> find_missing(const JobEvidence& seen, const Scope& scope,
                                  Baselines& baselines) {
  std::vector<std::pair<std::string, const Baseline*>> files;
  for (const std::string& device : scope.devices.names())
    files.emplace_back(device, &baselines.of(scope.job.suite, device));
  for (const Baseline* each : scope.elsewhere) {
    if (!scope.devices.has(each->device)) files.emplace_back(each->device, each);
  }
  std::vector<Missing> missing;
  std::map<std::string, std::pair<Devices, bool>> vanished;
  for (const auto& [device, baseline] : files) {
    const bool is_here = scope.devices.has(device);
    for (const auto& [name, entry] : baseline->cases) {
      const CaseKey key(name, device);
      if (seen.cases.count(key) > 0 || !expects(scope.job, key)) continue;
      const Values& values = entry.references.front().values;
      if (const auto* line = seen.absence_for(key)) {
        // A test that skipped itself gives its reason to each of its cases, on any device if it
        // named none.
        const bool is_own =
            !line->first.device.empty() && baseline->cases.count(line->first.name) > 0;
        if (line->second.absence->status == Status::skipped)
          missing.push_back(
              {key, *line->second.absence, is_own ? std::nullopt : std::optional(line->first)});
      } else if (is_here) {
        missing.push_back({key, scope.why(key)});
      } else if (is_host_case(values) ? scope.lacks_host : scope.lacks_gpu && has_times(values)) {
        vanished[name].first.add(device);
        vanished[name].second = is_host_case(values);
      }
    }
  }
  const Devices own = vanished.empty() ? Devices() : scope.this_machine();
  for (const auto& [name, known] : vanished) {
    const std::vector<std::string>& names = known.first.names();
    const auto device =
        std::find_if(names.begin(), names.end(), [&](auto& each) { return own.has(each); });
    if (device != names.end()) {
      missing.push_back({{name, *device}, not_measured()});
    } else if (!names.empty() && !is_accounted_for(name, seen, scope)) {
      missing.push_back({{name, {}},
                         {Status::unavailable, "it has a baseline on " + names.front() +
                                                   ", but nothing was measured on " +
                                                   (known.second ? "the host" : "a GPU")}});
    }
  }
  return missing;
}

Scope scope_of_kernels(const Job& job, Baselines& baselines) {
  Scope scope{job, {}, [&job](const CaseKey& key) { return absence_of_kernel(job, key); }};
  for (const std::string& architecture : architectures_of(job.suite, baselines)) {
    if (job.suite.device.empty() || dashed(job.suite.device) == dashed(architecture))
      scope.devices.add(architecture);
  }
  return scope;
}

Scope scope_of(const Job& job, const JobEvidence& evidence, const Devices& devices,
               Baselines& baselines) {
  if (job.suite.is_kernel_check) return scope_of_kernels(job, baselines);
  Absence absence = not_measured();
  if (const std::optional<Absence>& fault = evidence.fault)
    absence = {Status::error, "not measured: " + fault->reason.substr(0, fault->reason.find('\n'))};
  Scope scope{job, evidence.devices, [absence](const CaseKey& /*key*/) { return absence; }};
  if (!evidence.fault && job.suite.device.empty()) {
    scope.lacks_host = evidence.has_gpu_times && !evidence.has_host_times;
    scope.lacks_gpu = evidence.has_host_times && !evidence.has_gpu_times;
  }
  if (!job.given) scope.this_machine = [&devices] { return with_this_machine(devices); };
  const auto names_no_device = [](const auto& each) {
    return each.first.device.empty() && each.second.absence &&
           each.second.absence->status == Status::skipped;
  };
  // Hundreds of entries of one GPU test each cannot afford to read every device's file.
  if (scope.lacks_gpu || (scope.lacks_host && job.tests.empty()) ||
      std::any_of(evidence.cases.begin(), evidence.cases.end(), names_no_device) ||
      std::any_of(evidence.other_skips.begin(), evidence.other_skips.end(), names_no_device)) {
    scope.elsewhere = baselines.on_any_device(job.suite);
  } else if (scope.lacks_host) {
    scope.elsewhere = {&baselines.of(job.suite, os::cpu_model())};
  }
  return scope;
}

/// The job of a suite's cases that are not to be run.
Job job_without_processes(const Suite& suite, const Selection& selection) {
  Job job;
  job.suite = suite;
  selection.narrow(job);
  job.given.emplace().is_complete = true;
  return job;
}

/// Keeps the job, if any of its cases is missing.
void keep_if_missing(Job job, std::vector<Missing> missing, std::vector<Job>& jobs) {
  for (Missing& each : missing) job.given->evidence.cases[each.key].add(std::move(each.absence));
  if (!missing.empty() || job.given->evidence.fault) jobs.push_back(std::move(job));
}

/// Every suite that has a file in the build's baseline folders. One that is not registered there
/// has no command.
std::vector<Suite> suites_with_baselines(const BuildTree& build, Baselines& baselines) {
  std::vector<Suite> suites = build.suites();
  std::set<std::pair<Path, std::string>> known;
  for (const Suite& suite : suites) known.emplace(os::resolved(suite.baselines), suite.name);
  for (const Suite& suite : build.suites()) {
    for (const Path& folder : {suite.baselines, suite.project_baselines}) {
      if (folder.empty()) continue;
      for (const Path& file : baselines.store(folder).files()) {
        if (!known.emplace(os::resolved(folder), file.stem()).second) continue;
        Suite& dropped = suites.emplace_back();
        dropped.name = file.stem();
        dropped.baselines = folder;
        dropped.variant = suite.variant;
        dropped.strict = suite.strict;
      }
    }
  }
  return suites;
}

Absence why_unregistered(const Suite& suite, const std::string& name) {
  std::string cause = "this build has no suite " + suite.name + " for that folder";
  if (!suite.command.arguments.empty()) {
    const std::size_t dot = name.find('.');
    const std::set<std::string>& disabled = list_tests(suite).disabled;
    const bool is_disabled =
        dot != std::string::npos &&
        (owner_among(disabled, "DISABLED_" + name) != nullptr ||
         owner_among(disabled, std::string(name).insert(dot + 1, "DISABLED_")) != nullptr);
    cause = is_disabled ? "its test was disabled" : "its test was deleted or renamed";
  }
  return {Status::skipped, "it has a baseline, but " + cause, Skip::by_edit};
}

/// Whether the file is also a registered suite's, through a link.
bool is_alias(const BuildTree& build, const Suite& dropped, const std::string& device) {
  const auto file_of = [&](const Suite& suite) {
    return os::resolved(suite.baselines / baseline_path(device, suite.variant, suite.name));
  };
  return std::any_of(build.suites().begin(), build.suites().end(),
                     [&](const Suite& suite) { return file_of(suite) == file_of(dropped); });
}

void add_dropped_check(Job job, Baselines& baselines, std::vector<Job>& jobs) {
  job.suite.is_kernel_check = true;
  job.kernels.emplace();
  for (const std::string& architecture : architectures_of(job.suite, baselines))
    job.kernels->try_emplace(architecture);
  if (job.kernels->empty()) return;
  add_unjudged(job.given->evidence, job, {}, baselines);
  if (!job.given->evidence.cases.empty() || job.given->evidence.fault)
    jobs.push_back(std::move(job));
}

void add_orphans(Job job, const BuildTree& build, const Devices& devices,
                 const std::set<CaseKey>& seen, Baselines& baselines, std::vector<Job>& jobs) {
  const Suite& suite = job.suite;
  const bool is_registered = !suite.command.arguments.empty();
  std::vector<Missing> missing;
  for (const std::string& device : devices.names()) {
    try {
      if (baselines.of(suite, device).cases.empty() ||
          (!is_registered && is_alias(build, suite, device)))
        continue;
      const std::vector<std::string>& listed = list_tests(suite).enabled;
      if (is_registered && listed.empty()) continue;  // Its one entry answers for all of it.
      follow_listed_values(suite, device, baselines);
      const std::set<std::string> tests(listed.begin(), listed.end());
      Job rest = job;
      rest.wanted = [&](const std::string& name) {
        return owner_among(tests, name) == nullptr && job.covers(name) &&
               seen.count({name, device}) == 0;
      };
      Scope scope{rest, {}, [&](const CaseKey& key) { return why_unregistered(suite, key.name); }};
      scope.devices.add(device);
      for (Missing& each : find_missing({}, scope, baselines)) missing.push_back(std::move(each));
    } catch (const Error& error) {
      // The entries of a registered suite report its broken file.
      if (!is_registered && job.covers(std::string()))
        job.given->evidence.fault = {Status::error, error.what()};
    }
  }
  keep_if_missing(std::move(job), std::move(missing), jobs);
}

}  // namespace

void add_unjudged(JobEvidence& evidence, const Job& job, const Devices& devices,
                  Baselines& baselines) {
  if (job.suite.is_kernel_check && evidence.fault) return;
  try {
    const std::vector<Missing> missing =
        find_missing(evidence, scope_of(job, evidence, devices, baselines), baselines);
    for (const Missing& each : missing) {
      if (each.skip) evidence.cases.erase(*each.skip);
    }
    for (const Missing& each : missing) evidence.cases[each.key].add(each.absence);
  } catch (const Error& error) {  // Each case reports a broken file, if there is one to do so.
    if (evidence.cases.empty() || job.suite.is_kernel_check)
      evidence.add_fault({Status::error, error.what()});
  }
}

std::vector<Job> find_orphans(const BuildTree& build, const Selection& selection, Devices devices,
                              const Seen& seen, Baselines& baselines) {
  devices = with_this_machine(std::move(devices));
  std::vector<Job> jobs;
  for (const Suite& suite : suites_with_baselines(build, baselines)) {
    if (suite.is_kernel_check) continue;
    const Job job = job_without_processes(suite, selection);
    const auto own = seen.find(suite.name);
    add_dropped_check(job, baselines, jobs);
    // What a suite measured for its own folder says nothing of a namesake in another.
    const bool has_run = own != seen.end() && !suite.command.arguments.empty();
    add_orphans(job, build, devices, has_run ? own->second : std::set<CaseKey>(), baselines, jobs);
  }
  return jobs;
}

void pool_architectures(std::vector<Job>& jobs) {
  std::map<Path, const Job*> answering;  // By baseline file.
  for (const Job& job : jobs) {
    if (!job.kernels) continue;
    for (const auto& each : *job.kernels) answering.emplace(file_of(job.suite, each.first), &job);
  }
  for (Job& job : jobs) {
    if (!job.kernels) continue;
    std::map<CaseKey, Evidence>& cases = job.given.value().evidence.cases;
    for (auto each = cases.begin(); each != cases.end();) {
      const std::string& architecture = each->first.device;
      const bool stays =
          job.kernels->count(architecture) > 0 ||
          answering.emplace(file_of(job.suite, architecture), &job).first->second == &job;
      each = stays ? std::next(each) : cases.erase(each);
    }
  }
}

std::vector<Job> find_lost(const std::vector<Job>& jobs, const Job& pattern,
                           const Selection& selection, Baselines& baselines) {
  using Owner = std::pair<std::string, std::string>;  // A variant and a suite.
  std::map<std::string, JobEvidence> by_variant;
  std::map<Owner, JobEvidence> seen;
  std::set<Owner> answered;
  for (const Job& job : jobs) {
    const Owner owner{job.suite.variant, job.suite.name};
    const JobEvidence& given = job.given->evidence;
    JobEvidence& all = by_variant[owner.first];
    // A fault answers for its whole suite, and so do a kernel check and files of measurements.
    if (given.fault || !job.given->is_complete || job.kernels) answered.insert(owner);
    if (answered.count(owner) > 0 && !given.fault) continue;
    for (const auto& [key, evidence] : given.cases) {
      seen[owner].cases[key].absence = evidence.absence;
      all.devices.add(key.device);
      for (const Measurement& process : evidence.processes) {
        seen[owner].note_device(process);
        all.note_device(process);
      }
    }
  }
  std::set<std::pair<Owner, bool>> suites;
  for (const Path& file : baselines.store(pattern.suite.baselines).files()) {
    const Owner owner{variant_of(file.parent_path()), file.stem()};
    if (by_variant.count(owner.first) > 0 && answered.count(owner) == 0 &&
        (pattern.suite.name.empty() || pattern.suite.name == owner.second))
      suites.emplace(owner, !architecture_of(file.parent_path()).empty());
  }
  std::vector<Job> lost;
  for (const auto& [owner, is_kernel_check] : suites) {
    Suite suite = pattern.suite;
    std::tie(suite.variant, suite.name) = owner;
    suite.is_kernel_check = is_kernel_check;
    Job job = job_without_processes(suite, selection);
    job.tests = pattern.tests;
    Scope scope = is_kernel_check ? scope_of_kernels(job, baselines)
                                  : Scope{job, by_variant[owner.first].devices, {}};
    scope.why = left_out_of_results;
    if (!is_kernel_check && suite.device.empty()) {
      // A suite's shard on the host may have arrived, and not its shard on the GPU; or neither.
      const JobEvidence& known = seen[owner].cases.empty() ? by_variant[owner.first] : seen[owner];
      const bool has_run = seen[owner].cases.empty() || known.has_gpu_times || known.has_host_times;
      scope.elsewhere = baselines.on_any_device(suite);
      scope.lacks_gpu = has_run && !known.has_gpu_times;
      scope.lacks_host = has_run && !known.has_host_times;
    }
    try {
      keep_if_missing(job, find_missing(seen[owner], scope, baselines), lost);
    } catch (const Error&) {
      continue;  // The run that uses a broken file reports it.
    }
  }
  return lost;
}

}  // namespace paceline
