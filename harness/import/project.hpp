#pragma once

// Which files are the library's, and which are its tests'.

#include <set>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace paceline {

/// Whether a path within a project is of its tests, by the names that projects give them.
bool is_test_path(const Path& relative);

/// The same, but a source such as `src/hit_test.cu` must also show some sign of a test.
bool is_of_tests(const Path& file, const Path& relative);

/// Whether a folder in a project holds other people's code: vendored, fetched or installed, or
/// another checkout.
bool is_other_peoples(const Path& folder);

class Project {
 public:
  /// `names` are those of `--source`. Without any, the library is the project's code outside its
  /// tests. `build` may be empty.
  Project(const Path& source, const Path& build, const std::vector<std::string>& names,
          const Path& working_directory);

  /// Whether a source file or a shared library is the library's.
  bool owns_file(const Path& file) const;

  /// Whether a function or a kernel, by its qualified name, is in a namespace that was named.
  bool owns_function(const std::string& name) const;

  /// Whether a file lies in the project, and is not other people's.
  bool holds(const Path& file) const { return !inner_path(file).empty(); }

  bool names_namespace() const { return !names_.empty(); }
  bool names_folder() const { return !folders_.empty(); }

 private:
  Path inner_path(const Path& file) const;

  Path source_;
  Path build_;
  std::vector<std::string> names_;
  std::vector<Path> folders_;
  std::set<std::string> packages_;  ///< The project's own, which may run from an installed copy.
};

}  // namespace paceline
