#pragma once

// Work is the library's if the library's code is on the stack of the call that made it.

#include "import/binaries.hpp"
#include "import/project.hpp"
#include "model/trace_log.hpp"

namespace paceline {

/// The library's innermost function on a stack.
struct LibraryCaller {
  std::string function;  ///< Empty if there is none.
  std::string place{};
  std::string entry{};  ///< Its outermost one, if that is another.
};

/// What is known of the files that a suite's processes run.
class CodeIndex {
 public:
  explicit CodeIndex(Project project) : project_(std::move(project)) {}

  /// Call it with all the logs of a run, before any is attributed.
  void prepare(const std::vector<trace_log::Chunk>& logs);

  /// Of a file as a process spells it.
  bool is_of_library(const std::string& file);

  LibraryCaller python_caller(const std::string& file, const std::string& function,
                              std::uint64_t line);

  /// What the debug information says of an address. Every process of a suite asks again.
  struct Inlined {
    LibraryCaller caller;
    bool is_in_project = false;
  };
  const Inlined& inlined_at(const std::string& file, std::uint64_t address);

  const Project& project() const { return project_; }
  Binaries& binaries() { return binaries_; }

 private:
  bool is_in_project(const Path& file);

  Project project_;
  Binaries binaries_;
  std::map<std::string, bool> is_of_library_;
  std::map<std::string, bool> is_in_project_;
  std::map<std::string, std::map<std::uint64_t, Inlined>> inlined_;
};

/// The stacks of one process.
class Attribution {
 public:
  Attribution(const trace_log::Chunk& log, CodeIndex& code);

  /// Whether nothing tells the library from the tests in this process. All work then counts.
  bool is_whole() const { return is_whole_; }

  /// Whether a framework has a pool of its own. What it asks of the driver depends on all that ran
  /// before.
  bool has_pool() const { return has_pool_; }

  /// No function, if the work does not count.
  LibraryCaller caller_of(const trace_log::Work& work);

  const std::string& name(std::size_t number) const { return names_[number]; }

 private:
  /// What a frame and those outside it say.
  struct Stack {
    std::size_t caller = 0;  ///< Among `callers_`.
    bool is_in_pool = false;
    bool is_tuning = false;
  };

  LibraryCaller native_caller(const trace_log::Frame& frame);
  LibraryCaller first_outside_cuda(const trace_log::Work& work);

  const trace_log::Chunk& log_;
  CodeIndex& code_;
  std::vector<std::string> names_;
  std::vector<Stack> stacks_{1};
  std::vector<LibraryCaller> callers_{LibraryCaller()};
  std::map<std::pair<std::size_t, std::size_t>, LibraryCaller> unattributed_;
  bool is_whole_ = true;
  bool has_pool_ = false;
};

}  // namespace paceline
