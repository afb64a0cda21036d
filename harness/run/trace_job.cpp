#include "run/trace_job.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "judge/trace.hpp"
#include "judge/trace_times.hpp"
#include "model/kernel_times.hpp"
#include "run/gpus.hpp"
#include "run/test_runner.hpp"

namespace paceline {
namespace {

constexpr std::size_t kMostRuns = 3;
constexpr const char* kInjectionVariable = "CUDA_INJECTION64_PATH";

Path tracer_file() {
  Path file = Path(os::own_executable()).parent_path() / trace_log::kTracerFile;
  if (os::exists(file)) return file;
  throw Error(file.string() +
              ": is missing. Build Paceline where the CUDA Toolkit and its CUPTI are installed.");
}

class Tracing {
 public:
  explicit Tracing(const Suite& suite)
      : suite_(suite),
        command_(own_command(suite)),
        runner_(Path(command_.arguments.front()).filename() == "ctest" ? ctest_runner(command_)
                                                                       : command_runner(command_)),
        code_(Project(runner_->folders().first, runner_->folders().second, suite.sources,
                      command_.working_directory)) {}

  struct Run {
    TracedRun traced;
    std::set<std::string> passed;
    os::Exit exit;
    bool is_lost = false;
    bool has_failures = false;
  };

  Run run(std::size_t number, const std::set<std::string>& wanted, bool prints) {
    const os::TemporaryFolder scratch;
    const Path folder = std::filesystem::absolute(scratch.path());
    os::write_file(folder / trace_log::kLossFile, "0");
    os::Command command = command_;
    // A perf test among these would wait for the GPU that this run has reserved.
    command.environment.insert(
        command.environment.end(),
        {kInjectionVariable + ("=" + tracer_file().string()),
         trace_log::kFolderVariable + ("=" + folder.string()), trace_log::kTestVariable,
         trace_log::kCursorVariable, "PACELINE_LOCK_DIR=" + (folder / "locks").string()});
    runner_->prepare(command, folder, number, wanted);
    const Path output = prints ? "" : "/dev/null";
    std::fflush(stdout);
    Run run{{}, {}, os::run(command, output, output)};
    run.is_lost = os::read_tail(folder / trace_log::kLossFile, 1) != "0";

    std::vector<trace_log::Chunk> logs;
    for (const Path& file : os::list_folder(folder)) {
      if (file.extension() == trace_log::kExtension)
        logs.push_back(trace_log::parse(os::read_file(file), file));
    }
    const std::vector<TestRun> tests = runner_->read(folder, run.exit, logs, code_);
    for (const TestRun& each : tests) {
      if (each.outcome == TestRun::Outcome::passed) run.passed.insert(each.name);
      if (each.outcome == TestRun::Outcome::skipped) continue;
      run.has_failures = run.has_failures || each.outcome != TestRun::Outcome::passed;
    }
    run.traced = read_traces(logs, tests, code_);
    for (auto& [name, test] : run.traced.tests) {
      if (!suite_.device.empty()) test.device.name = suite_.device;
      apply_to(test, suite_);
    }
    if (!suite_.device.empty() && !run.traced.device.empty()) run.traced.device = suite_.device;
    return run;
  }

 private:
  /// It is the project's ordinary run: with its own variables, and for as long as it takes.
  static os::Command own_command(const Suite& suite) {
    constexpr double kNoLimitSeconds = 1e9;
    os::Command command = suite.command;
    if (command.timeout_seconds == os::Command().timeout_seconds)
      command.timeout_seconds = kNoLimitSeconds;
    return command;
  }

  const Suite& suite_;
  os::Command command_;
  std::unique_ptr<TestRunner> runner_;
  CodeIndex code_;
};

/// Why the first run leaves nothing to judge, or has failed beyond its tests.
std::optional<Absence> fault_of_run(const Tracing::Run& run) {
  const auto any = [&](Status status) {
    return std::any_of(run.traced.tests.begin(), run.traced.tests.end(),
                       [&](auto& each) { return each.second.status == status; });
  };
  if (!run.exit.succeeded() && (run.is_lost || !any(Status::error)))
    return Absence{Status::error, "the command " + run.exit.description};
  if (run.is_lost) {
    return Absence{Status::unavailable,
                   "a trace could not be written. Free some space in the temporary folder, or set "
                   "TMPDIR to another"};
  }
  const auto works = [](auto& each) { return has_work(each.second); };
  if (any(Status::error) || any(Status::unavailable) ||
      std::any_of(run.traced.tests.begin(), run.traced.tests.end(), works))
    return std::nullopt;
  if (!any(Status::measured)) return Absence{Status::unavailable, "no test used a GPU"};
  return Absence{Status::error,
                 "the tests used the GPU, but never from the library's code. Name its package, "
                 "shared library, namespace or folder with --source"};
}

void add_first_run(const Job& job, const Tracing::Run& run, Baselines& baselines,
                   JobEvidence& evidence) {
  const auto baseline_of = [&](const CaseKey& key) {
    const Case* entry = baselines.entry(job.suite, key);
    if (entry == nullptr || is_traced(entry->setup)) return entry;
    throw Error(full_name(job.suite.name, key.name) +
                " has a baseline as a timed case. Give the trace a --suite of its own.");
  };
  evidence.fault = fault_of_run(run);
  if (run.is_lost) return;
  evidence.devices.add(run.traced.device);
  for (const std::string& name : run.passed) {
    const CaseKey key(name, run.traced.device);
    if (run.traced.tests.count(name) == 0 && baseline_of(key) != nullptr)
      evidence.cases[key].add(Absence{Status::skipped, kNoCallSeen});
  }
  for (const auto& [name, test] : run.traced.tests) {
    const CaseKey key(name, test.device.name);
    const Case* entry = baseline_of(key);
    if (test.status != Status::measured || has_work(test)) {
      evidence.cases[key].add(test);
    } else if (entry == nullptr || entry->references.front().traced.test == test.traced.test) {
      evidence.cases[key].add(Absence{Status::skipped, kNoneIsLibrarys});
    }
  }
}

/// A new test whose name holds a random parameter is not found again, so nothing of it can be
/// confirmed or recorded.
void skip_vanished(const Job& job, const Tracing::Run& again, const std::set<std::string>& wanted,
                   Baselines& baselines, JobEvidence& evidence) {
  constexpr int kPytestFoundNoTest = 5;
  if (again.is_lost || again.has_failures ||
      !(again.exit.succeeded() || again.exit.code == kPytestFoundNoTest))
    return;
  for (auto& [key, test] : evidence.cases) {
    if (wanted.count(key.name) == 0 || again.passed.count(key.name) > 0 ||
        again.traced.tests.count(key.name) > 0 || baselines.entry(job.suite, key) != nullptr)
      continue;
    test = {};
    test.add(Absence{Status::skipped,
                     "a second run has no test of this name. Give it fixed parameters, or ids"});
  }
}

/// Makes a case of each kernel, from the runs of the test in which it has most local memory.
/// Returns that test for each.
std::map<CaseKey, std::string> add_kernels(JobEvidence& evidence) {
  struct Worst {
    std::pair<double, std::size_t> bytes_and_runs{-1, 0};
    const Evidence* test = nullptr;
  };
  std::map<std::pair<std::string, std::string>, Worst> worst;
  for (const auto& [key, test] : evidence.cases) {
    if (test.absence || is_traced_kernel(key.name)) continue;
    for (const Kernel& kernel : test.processes.front().kernels) {
      double bytes = kernel.local_bytes.value_or(0);
      for (const Measurement& run : test.processes) {  // An autotuner may have chosen otherwise.
        for (const Kernel& each : run.kernels) {
          if (each.name == kernel.name) bytes = std::min(bytes, each.local_bytes.value_or(0));
        }
      }
      Worst& known = worst[{kernel.name, key.device}];
      const std::pair own(bytes, test.processes.size());
      if (own > known.bytes_and_runs) known = {own, &test};
    }
  }
  std::map<CaseKey, std::string> shown_by;
  for (const auto& [kernel, each] : worst) {
    const CaseKey key(kernel_key(kernel.first), kernel.second);
    const Measurement& first = each.test->processes.front();
    evidence.cases[key].processes.assign(each.test->processes.size(),
                                         as_kernel(first, kernel.first, each.bytes_and_runs.first));
    shown_by[key] = first.name;
  }
  return shown_by;
}

void trace_into(JobEvidence& evidence, const Job& job, Baselines& baselines,
                const WantsRuns& wants_runs, bool prints) {
  tracer_file();
  const std::optional<os::Lock> reservation = reserve_device(job.suite);
  Tracing tracing(job.suite);
  Tracing::Run first = tracing.run(0, {}, prints);
  add_first_run(job, first, baselines, evidence);
  first.traced = {};
  for (std::size_t number = 1;; ++number) {
    const std::map<CaseKey, std::string> shown_by = add_kernels(evidence);
    std::set<std::string> wanted;
    bool needs_others = false;  // A test that gave nothing alone may need those before it.
    for (const CaseKey& key : number < kMostRuns ? wants_runs(evidence) : std::vector<CaseKey>()) {
      wanted.insert(is_traced_kernel(key.name) ? shown_by.at(key) : key.name);
      needs_others = needs_others || evidence.cases[key].processes.size() < number;
    }
    if (wanted.empty()) return;
    const std::set<std::string>& tests = needs_others ? first.passed : wanted;
    tell("Running " + count_of(tests.size(), "test", "tests") + " again.");
    Tracing::Run run = tracing.run(number, tests, false);
    skip_vanished(job, run, wanted, baselines, evidence);
    for (const auto& each : shown_by) evidence.cases.erase(each.first);
    for (auto& [name, test] : run.traced.tests) {
      const auto own = evidence.cases.find({name, test.device.name});
      if (!run.is_lost && has_work(test) && wanted.count(name) > 0 && own != evidence.cases.end())
        own->second.add(std::move(test));
    }
  }
}

}  // namespace

JobEvidence trace_tests(const Job& job, Baselines& baselines, const WantsRuns& wants_runs,
                        bool prints) {
  JobEvidence evidence;
  try {
    trace_into(evidence, job, baselines, wants_runs, prints);
  } catch (const Error& error) {
    evidence = {};
    evidence.fault = {Status::error, error.what()};
  }
  for (auto each = evidence.cases.begin(); each != evidence.cases.end();)
    each = job.covers(each->first) ? std::next(each) : evidence.cases.erase(each);
  return evidence;
}

std::shared_ptr<const SuiteTimes> sum_kernel_times(const Job& job, const JobEvidence& evidence,
                                                   Baselines& baselines) {
  auto times = std::make_shared<SuiteTimes>();
  for (const auto& [key, test] : evidence.cases) {
    try {
      const Case* entry = test.absence ? nullptr : baselines.held_to(job.suite, key, test);
      if (entry != nullptr) times->add(*entry, test.processes, job.suite.tolerance_percent);
    } catch (const Error&) {
      continue;  // The case will report its broken file.
    }
  }
  times->finish();
  return times;
}

}  // namespace paceline
