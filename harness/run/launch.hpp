#pragma once

#include <string>
#include <vector>

#include "run/progress.hpp"
#include "run/suite.hpp"

namespace paceline {

enum class Task { time, count_work };

/// What one process is started for.
struct Order {
  std::size_t attempt = 0;
  std::vector<std::string> wanted;  ///< At least these cases or tests; with none, all.
  Task task = Task::time;
  bool is_shared = false;  ///< A test's times count only if its process ran to the end.
  std::optional<Ahead> ahead{};
  Sequel sequel{};
  bool retries = true;  ///< A test that crashes after another gets one try alone.
};

/// Starts a suite's command, and reads what it measured. It never throws for the command's faults.
class Launcher {
 public:
  /// The protocol's files go under `scratch`, which a launcher's other machines must see.
  Launcher(Suite suite, const Path& scratch);

  /// One process's output. A crash, a hang or a bad line is an
  /// error of its case; a fault, if it is not known whose it was. A case that gates its first call
  /// gets that time from a process of its own.
  Output measure(const Order& order);

 private:
  struct Process {
    os::Exit exit;
    Output output;
    Progress progress;
    std::string log;
    bool was_cut_short;
  };

  Output measure_together(const Order& order);
  /// Also gives the tests of a shared process that a later test, or the deadline, cut short.
  Output measure_in_turn(Order order, std::vector<std::string>& interrupted);
  /// What the tests that a crash may be due to give, each in a process of its own. Nothing if the
  /// crash stands.
  std::optional<Output> try_alone(const Order& order, const Process& process);
  Process start(const Order& order);

  Suite suite_;
  os::TemporaryFolder folder_;
  Forecast forecast_;
  std::string own_device_;  ///< For a format that names none.
};

/// Gives measurements the device and build type that the suite states, and a nameless device
/// `own_device`. Of several devices, the suite's picks one.
void complete_from_suite(Output& output, const Suite& suite, const std::string& own_device);

}  // namespace paceline
