#include "paceline/detail/run.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/machine.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "measure/case.hpp"
#include "measure/device.hpp"
#include "measure/watch.hpp"
#include "measure/work.hpp"
#include "model/protocol.hpp"

namespace paceline::detail {
namespace {

std::optional<bool> declared_need_for_gpu;

struct Run {
  StopTest stop_test = nullptr;
  unsigned attempt = 0;
  Path output;
  Path progress;
  std::string device;  ///< For the line of a test that measured nothing.

  std::size_t tests_planned = 0;
  std::size_t tests_begun = 0;
  std::string test;
  std::vector<Measurement> cases;
  std::string unavailable;
};

Run& run() {
  static Run state;
  return state;
}

/// Does a step without which the tool would misread the whole process.
template <class Step>
auto or_exit(Step step) {
  try {
    return step();
  } catch (const Error& error) {
    std::fprintf(stderr, "paceline: %s\n", error.what());
    std::exit(2);
  }
}

void append(const Path& file, const std::string& text) {
  if (!file.empty()) or_exit([&] { os::append_file(file, text); });
}

/// A test may change the working directory.
Path path_in(const char* variable) {
  const std::string value = os::environment(variable);
  return value.empty() ? Path() : std::filesystem::absolute(value);
}

std::string line_without_times(const std::string& test, Status status, const std::string& reason) {
  return to_line(unmeasured(test, status, reason, run().device));
}

/// The lines of a test that ran to its end. Throws if it did not give what it should.
std::string lines_of_passed_test() {
  Run& state = run();
  if (state.cases.empty() && !state.output.empty()) {
    throw Error(
        "no measurement: the test never called measure(). Call it, or leave the test out with "
        "ARGS --gtest_filter=...");
  }
  resolve_ratios(state.cases);
  std::string lines;
  for (const Measurement& measurement : state.cases) lines += to_line(measurement);
  return lines;
}

}  // namespace

bool declare_suite(bool needs_gpu) noexcept {
  declared_need_for_gpu = needs_gpu;
  return true;
}

std::optional<std::vector<std::string>> select_tests(const std::vector<std::string>& tests) {
  const Path file = path_in(protocol::kCases);
  if (file.empty()) return std::nullopt;
  const std::string text = decode_text(or_exit([&] { return os::read_file(file); }));
  std::set<std::string> owners;
  for (const std::string_view name : split_lines(text)) {
    for (std::string& owner : possible_owners(name)) owners.insert(std::move(owner));
  }
  std::vector<std::string> wanted;
  std::copy_if(tests.begin(), tests.end(), std::back_inserter(wanted),
               [&](const std::string& test) { return owners.count(test) > 0; });
  return wanted;
}

std::string begin_run(const std::vector<std::string>& tests, StopTest stop_test) {
  Run& state = run();
  state.stop_test = stop_test;
  state.attempt =
      static_cast<unsigned>(std::strtoul(os::environment(protocol::kAttempt).c_str(), nullptr, 10));
  state.output = path_in(protocol::kOutput);
  state.progress = path_in(protocol::kProgress);

  std::optional<bool> needs_gpu = declared_need_for_gpu;
  const std::string host = os::environment(protocol::kHost);
  if (!host.empty()) needs_gpu = !os::is_on(host);

  state.device = os::cpu_model();
  try {
    if (needs_gpu.value_or(true)) {
      // Now, before any test makes a graph or a buffer.
      Measurement facts;
      or_exit([&] {
        Device& device = current_device(state.attempt);
        device.describe(facts);
        if (os::environment(protocol::kProfile).empty() && !counts_work()) calibrate(device);
      });
      state.device = facts.device.name;
    }
  } catch (const Unavailable& unavailable) {
    if (needs_gpu) {
      state.device.clear();
      std::string lines;
      for (const auto& test : tests)
        lines += line_without_times(test, Status::unavailable, unavailable.reason);
      append(state.output, lines);
      return unavailable.reason;
    }
  }
  if (!needs_gpu) state.device.clear();  // It could be either.

  state.tests_planned = tests.size();
  std::string plan;
  for (const std::string& test : tests) plan += protocol::kPlanned + test + "\n";
  append(state.progress, plan);
  return {};
}

void begin_test(const std::string& name) {
  Run& state = run();
  ++state.tests_begun;
  state.test = name;
  state.cases.clear();
  state.unavailable.clear();
  append(state.progress, protocol::kStarted + name + "\n");
}

std::string end_test(Ending ending, const std::string& reason) {
  Run& state = run();
  std::string fault;
  std::string lines;
  if (ending == Ending::passed) {
    try {
      lines = lines_of_passed_test();
    } catch (const Error& error) {
      fault = error.what();
      lines = line_without_times(state.test, Status::error, fault);
    }
  } else {
    const Status skip = state.unavailable.empty() ? Status::skipped : Status::unavailable;
    lines = line_without_times(state.test, ending == Ending::failed ? Status::error : skip, reason);
  }
  append(state.output, lines);
  append(state.progress, protocol::kFinished + state.test + "\n");
  state.test.clear();

  // The tool gives the later tests a fresh process.
  if (state.progress.empty()) return fault;
  if (ending == Ending::failed && device_is_lost()) {
    std::fflush(nullptr);
    std::_Exit(1);
  }
  if (state.tests_begun < state.tests_planned && device_is_spent())
    std::exit(ending == Ending::failed || !fault.empty() ? 1 : 0);
  return fault;
}

Timing measure(const Options& options, const Calls& body) {
  Run& state = run();
  if (state.stop_test == nullptr || state.test.empty()) {
    throw Error(
        "measure() works only inside a test, in a program that links Paceline::main or calls "
        "paceline::init() after testing::InitGoogleTest()");
  }
  try {
    Measurement measurement = measure_case(state.test, options, body, state.attempt);
    for (const Measurement& earlier : state.cases) {
      if (earlier.name == measurement.name) {
        throw Error(earlier.name + " was measured twice. Give each measurement its own label");
      }
    }
    // An earlier test may have loaded the same modules. The tool then starts this one alone.
    if (options.first_call && state.tests_begun == 1)
      measurement.gauges[Gauge::first_call_us] = measurement.warmup_us.at(0);
    std::printf("[ PACELINE ] %s\n", describe(measurement).c_str());
    const Times& times = state.cases.emplace_back(std::move(measurement)).samples_us;
    return {median(times[Metric::gpu]), median(times[Metric::transfer]),
            median(times[Metric::wall]), times[main_metric(times)].size()};
  } catch (const Unavailable& unavailable) {
    state.unavailable = unavailable.reason;
    state.stop_test(Ending::skipped, unavailable.reason);
    throw;
  } catch (const Error& error) {
    state.stop_test(Ending::failed, error.what());
    throw;
  }
}

}  // namespace paceline::detail
