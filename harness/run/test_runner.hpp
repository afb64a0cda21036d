#pragma once

// What runs a traced suite's tests, and tells the tracer which one runs.

#include <memory>
#include <set>

#include "base/process.hpp"
#include "import/traces.hpp"

namespace paceline {

class TestRunner {
 public:
  virtual ~TestRunner() = default;

  /// The project's folder, and its build if that is known.
  virtual std::pair<Path, Path> folders() const = 0;

  /// Makes the command that of a traced run, with its files in `folder`. The first run is the
  /// project's own. Those after it are numbered from one, and are of the `wanted` tests alone.
  virtual void prepare(os::Command& command, const Path& folder, std::size_t number,
                       const std::set<std::string>& wanted) = 0;

  /// The tests of the run that has ended.
  virtual std::vector<TestRun> read(const Path& folder, const os::Exit& exit,
                                    const std::vector<trace_log::Chunk>& logs, CodeIndex& code) = 0;
};

/// Each entry is a test. Throws if CTest cannot list them.
std::unique_ptr<TestRunner> ctest_runner(const os::Command& command);

/// Each pytest test that the command runs is one, or else the whole command is.
std::unique_ptr<TestRunner> command_runner(const os::Command& command);

/// A project's files, from its top.
std::vector<Path> files_of_project(const Path& root);

/// The programs and the Python files that made CUDA calls for each test.
std::map<double, std::set<std::string>> programs_by_test(const std::vector<trace_log::Chunk>& logs);

/// The files of the pytest plugin, which the build embeds.
std::string_view plugin_init_py();
std::string_view plugin_allocators_py();
std::string_view plugin_pool_uses_py();
std::string_view plugin_sources_py();

}  // namespace paceline
