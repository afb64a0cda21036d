#pragma once

// What an adapter calls. It is compiled in the user's project, against that project's test
// framework; everything behind this header knows no framework.

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace paceline::detail {

enum class Ending { passed, skipped, failed };

/// What `measure` needs of the framework.
struct Adapter {
  /// Ends the running test at once. It does not return.
  void (*stop_test)(Ending ending, const std::string& reason) = nullptr;
  /// Shows a case's times. Without it they go to the standard output.
  void (*show)(const std::string& line) = nullptr;
};

/// What only the Python binding can see of a body. Each is empty in C++.
struct Interpreter {
  std::function<double()> heap_bytes;  ///< What the interpreter holds beside malloc's.
  std::function<double()> pool_bytes;  ///< What PyTorch's and CuPy's allocators have handed out.
  std::function<void()> begin_peak;
  std::function<double()> end_peak;  ///< The most that they handed out on top, since it began.
  /// The function that this thread is in, and its line.
  std::function<std::pair<std::string, std::string>()> caller;
};
Interpreter& interpreter();

/// The option by which the tool asks for the tests, a line each, in the file that follows it.
constexpr const char* kListOption = "--paceline-list";
void write_list(const std::string& file, const std::vector<std::string>& tests);

/// The tests that the tool asked for; nothing if it asked for all.
std::optional<std::vector<std::string>> select_tests(const std::vector<std::string>& tests);

/// Prepares the machine. Returns why none of the tests can run here, or an empty string.
std::string begin_run(const std::vector<std::string>& tests, Adapter adapter);

/// In place of that, for a process that only repeats a part of a test: each body runs once.
void begin_rehearsal();

void begin_test(const std::string& name);

/// Names the test's next cases `name`, or `name/label`, and says which point of a sweep they are.
/// `state` has a word for each part of the parameter that does not print, unless that dumps bytes.
void name_cases(const std::string& name, const std::string& parameter, const std::string& type,
                const std::string& state = {});

/// Ends one pass through a test that runs several times, and keeps its measurements. Returns a
/// fault that must fail the test, or an empty string.
std::string end_pass(Ending ending, const std::string& reason);

/// Ends a pass that does not count, and forgets its measurements.
void drop_pass();

/// Ends the last pass, and writes the measurements of all. Returns likewise.
std::string end_test(Ending ending, const std::string& reason);

/// Whether the test that ended has left the GPU unfit for the others. If the process then runs no
/// more of them, the tool starts a fresh one.
bool needs_fresh_process();

/// A name as the protocol's files can hold it: on one line, and in UTF-8.
std::string storable_name(std::string name);

/// A printed value, with `?` for each address, dump of bytes and absolute folder, and of bounded
/// length. Empty if nothing else is left.
std::string stable_value(const std::string& printed);

}  // namespace paceline::detail
