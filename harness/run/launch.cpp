#include "run/launch.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "baseline/names.hpp"
#include "import/google_benchmark.hpp"
#include "model/protocol.hpp"
#include "run/evidence.hpp"
#include "run/gpus.hpp"

namespace paceline {
namespace {

constexpr std::size_t kLogBytes = 2000;
constexpr std::size_t kLogLines = 12;

std::string last_output(const Path& log) {
  const std::string tail = os::read_tail(log, kLogBytes);
  const std::vector<std::string_view> lines = split_lines(trim(tail));
  std::string text;
  for (std::size_t i = lines.size() - std::min(lines.size(), kLogLines); i < lines.size(); ++i) {
    text.append("\n| ").append(lines[i]);
  }
  return text;
}

Output read_output(const Path& file, const Suite& suite) {
  try {
    if (!os::exists(file)) return {};
    const std::string name = "the output of " + suite.name;
    std::string text = os::read_file(file);
    if (suite.format == Format::paceline || trim(text).empty())
      return parse_lines(decode_text(std::move(text)), name);
    Imported imported = import_text(std::move(text), name, suite.host == true);
    if (auto* output = std::get_if<Output>(&imported)) return std::move(*output);
    return {};
  } catch (const Error& error) {
    return {{}, {{Status::error, error.what()}}};
  }
}

bool has_error(const Output& output) {
  return !output.faults.empty() ||
         std::any_of(output.lines.begin(), output.lines.end(),
                     [](const Measurement& each) { return each.status == Status::error; });
}

void append(Output& all, Output more) {
  std::move(more.lines.begin(), more.lines.end(), std::back_inserter(all.lines));
  all.faults.insert(all.faults.end(), more.faults.begin(), more.faults.end());
}

}  // namespace

Launcher::Launcher(Suite suite, const Path& scratch) : suite_(std::move(suite)), folder_(scratch) {
  if (suite_.format == Format::paceline) return;
  own_device_ = os::cpu_model();
  if (suite_.host == false && suite_.device.empty()) own_device_ = name_gpu_of(suite_);
}

Launcher::Process Launcher::start(const Order& order) {
  const std::vector<std::string>& wanted = order.wanted;
  const Path output = folder_.path() / "output.json";
  const Path progress = folder_.path() / "progress";
  const Path cases = folder_.path() / "cases";
  const Path log = folder_.path() / "log";
  for (const Path& file : {output, progress, log}) os::remove(file);

  os::Command command = launched_command(suite_);
  command.result_files = {output, progress};
  const auto set = [&](const char* name, const std::string& value) {
    command.environment.push_back(value.empty() ? name : std::string(name) + "=" + value);
  };
  const std::string list = join(wanted, "\n") + "\n";
  const bool listable =
      static_cast<std::size_t>(std::count(list.begin(), list.end(), '\n')) == wanted.size();
  if (listable) os::write_file(cases, list);
  set(protocol::kCases, listable ? cases : "");
  set(protocol::kOutput, suite_.format == Format::paceline ? output : "");
  set(protocol::kProgress, progress);
  set(protocol::kAttempt, std::to_string(order.attempt));
  set(protocol::kWork, order.task == Task::count_work ? "1" : "");
  set(protocol::kHost, suite_.host ? std::to_string(static_cast<int>(*suite_.host)) : "");
  set(protocol::kProfile, "");
  // Else Python orders a set of parameters otherwise in each process.
  if (setting(command, "PYTHONHASHSEED").empty()) set("PYTHONHASHSEED", "0");

  std::vector<std::string> more;
  if (suite_.format == Format::google_benchmark) more = google_benchmark_arguments(output, wanted);
  if (suite_.format == Format::nvbench) more = {"--json", output};
  command.arguments.insert(command.arguments.end(), more.begin(), more.end());

  ProgressWatch watch(progress, suite_.name, order.ahead, order.sequel, forecast_);
  const os::Exit exit = os::run(command, log, log, [&] { return watch.look(); });
  return {exit, read_output(output, suite_), read_progress(progress), last_output(log),
          watch.has_had_enough()};
}

Output Launcher::measure(const Order& order) {
  Output all = measure_together(order);
  for (Measurement& line : all.lines) {
    if (!line.limits.first_call || line.gauges.has(kFirstCall) || order.task != Task::time)
      continue;
    Number& first_call_us = line.gauges[kFirstCall];
    std::string fault = "the command ran other tests before it. Let it obey PACELINE_CASES";
    const Output alone = measure_together({order.attempt, {line.name}});
    if (!alone.faults.empty()) fault = alone.faults.front().reason;
    for (const Measurement& each : alone.lines) {
      if (each.name == line.name) first_call_us = each.gauges.of(kFirstCall);
      if (each.status != Status::measured && belongs_to(line.name, each.name)) fault = each.reason;
    }
    if (first_call_us) continue;
    line = unmeasured(line.name, Status::error, "in a process for its first call: " + fault,
                      line.device.name);
  }
  return all;
}

Output Launcher::measure_together(const Order& order) {
  std::vector<std::string> interrupted;
  Output all = measure_in_turn(order, interrupted);
  if (!order.is_shared) return all;
  // One of those might have failed at the process's exit.
  if (!interrupted.empty()) {
    Order again = order;
    again.wanted = std::exchange(interrupted, {});
    if (again.ahead) again.ahead->seconds *= kPatienceWithKnownTests;
    append(all, measure_in_turn(again, interrupted));
  }
  std::set<std::string> answered(all.unreached.begin(), all.unreached.end());
  for (const Measurement& line : all.lines) {
    for (std::string& owner : possible_owners(line.name)) answered.insert(std::move(owner));
  }
  interrupted.insert(interrupted.end(), order.wanted.begin(), order.wanted.end());
  for (const std::string& name : interrupted) {
    if (answered.insert(name).second)
      all.add(unmeasured(name, Status::error, "the process that it shared gave no result for it"));
  }
  return all;
}

std::optional<Output> Launcher::try_alone(const Order& order, const Process& process) {
  const Progress& progress = process.progress;
  constexpr int kShellsCodeOfSignal = 128;
  const bool has_crashed = !process.exit.code || *process.exit.code > kShellsCodeOfSignal;
  const std::size_t begun = progress.finished.size() + (progress.running.empty() ? 0 : 1);
  if (!order.retries || begun < 2 || (progress.running.empty() && !has_crashed))
    return std::nullopt;
  Output all;
  // A crash between two tests, or at the exit, may be the fault of any.
  for (const std::string& test :
       progress.running.empty() ? progress.finished : std::vector{progress.running}) {
    Order own{order.attempt, {test}, order.task};
    own.retries = false;
    Output output = measure_together(own);
    const auto is_other = [&](const Measurement& line) { return !belongs_to(line.name, test); };
    output.lines.erase(std::remove_if(output.lines.begin(), output.lines.end(), is_other),
                       output.lines.end());
    if (!output.faults.empty() || output.lines.empty()) return std::nullopt;
    append(all, std::move(output));
  }
  return all;
}

Output Launcher::measure_in_turn(Order order, std::vector<std::string>& interrupted) {
  Output all;
  if (suite_.format != Format::paceline && own_device_.empty()) {
    all.add(unmeasured(suite_.name, Status::unavailable,
                       "nvidia-smi shows no GPU. For a benchmark that needs none, say HOST"));
    return all;
  }
  for (std::size_t left = SIZE_MAX;;) {
    Process process = start(order);
    Output& found = process.output;
    const Progress& progress = process.progress;
    const std::string ending = process.exit.description + process.log;
    // Every adapter exits with 1 after a failed test, which has its own line.
    const bool explained = progress.began && process.exit.code == 1 && has_error(found);
    if (order.is_shared && (process.was_cut_short || !progress.running.empty())) {
      found = {};
      interrupted.insert(interrupted.end(), progress.finished.begin(), progress.finished.end());
    }
    if (process.was_cut_short) {
      if (!progress.running.empty()) all.unreached.push_back(progress.running);
    } else if (std::optional<Output> alone = try_alone(order, process)) {
      const auto is_replaced = [&](const Measurement& line) {
        return progress.running.empty() || belongs_to(line.name, progress.running);
      };
      found.lines.erase(std::remove_if(found.lines.begin(), found.lines.end(), is_replaced),
                        found.lines.end());
      found.faults.clear();  // As a line that the crash cut off.
      append(found, std::move(*alone));
    } else if (!progress.running.empty()) {
      found.add(unmeasured(
          progress.running, Status::error,
          "the test " + (process.exit.succeeded() ? "ended the process: it " + ending : ending)));
    } else if (!process.exit.succeeded() && !explained) {
      found.faults.push_back({Status::error, "the command " + ending});
    } else if (found.lines.empty() && found.faults.empty()) {
      found.faults.push_back(
          {Status::error,
           "no measurement: the command wrote none. Check its filter and its format; a "
           "test program must link Paceline::main or call paceline::init()" +
               process.log});
    }
    append(all, std::move(found));

    if (order.ahead) {
      all.unreached.insert(all.unreached.end(), progress.waiting.begin(), progress.waiting.end());
      break;
    }
    // One test's crash is no reason to leave the tests after it unjudged.
    if (!progress.began || progress.waiting.empty() || progress.waiting.size() >= left) break;
    order.wanted = progress.waiting;
    left = order.wanted.size();
  }
  complete_from_suite(all, suite_, own_device_);
  return all;
}

void complete_from_suite(Output& output, const Suite& suite, const std::string& own_device) {
  std::vector<Measurement>& lines = output.lines;
  Devices devices;
  for (const Measurement& each : lines) devices.add(each.device.name);
  if (!suite.device.empty() && devices.names().size() > 1) {
    const auto is_other = [&](const Measurement& each) {
      return !each.device.name.empty() && dashed(each.device.name) != dashed(suite.device);
    };
    lines.erase(std::remove_if(lines.begin(), lines.end(), is_other), lines.end());
    if (!devices.has(suite.device))
      output.faults.push_back({Status::error, devices.lacks(suite.device)});
  }
  const std::string only_device = devices.names().size() == 1 ? devices.names().front() : "";
  for (Measurement& each : lines) {
    std::string& device = each.device.name;
    if (!suite.device.empty()) device = suite.device;
    if (device.empty()) device = own_device.empty() ? only_device : own_device;
    apply_to(each, suite);
  }
}

}  // namespace paceline
