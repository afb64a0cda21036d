#pragma once

// What the GoogleTest adapter calls. The adapter is compiled in the user's project, against that
// project's GoogleTest; everything behind this header knows nothing of GoogleTest.

#include <optional>
#include <string>
#include <vector>

namespace paceline::detail {

enum class Ending { passed, skipped, failed };

/// Ends the running test at once. It does not return.
using StopTest = void (*)(Ending ending, const std::string& reason);

/// The tests that the tool asked for; nothing if it asked for all.
std::optional<std::vector<std::string>> select_tests(const std::vector<std::string>& tests);

/// Prepares the machine. Returns why none of the tests can run here, or an empty string.
std::string begin_run(const std::vector<std::string>& tests, StopTest stop_test);

void begin_test(const std::string& name);

/// Writes the test's measurements. Returns a fault that must fail the test, or an empty string.
std::string end_test(Ending ending, const std::string& reason);

}  // namespace paceline::detail
