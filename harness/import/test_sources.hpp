#pragma once

// A digest of the source of a compiled test. When it changes, the test may call the library
// otherwise. So it should hold all that the test uses, and as little of other tests as it can.

#include <map>

#include "import/binaries.hpp"

namespace paceline {

class TestSources {
 public:
  /// `files` are the project's, from its `root`. Those of its tests are kept.
  TestSources(Path root, const std::vector<Path>& files);

  /// Of the test whose name and command are `words`, and which ran these programs.
  std::string digest(const std::string& words, const std::set<std::string>& programs,
                     Binaries& binaries);

 private:
  /// A file's tests by name, and the rest of it.
  struct Parts {
    std::uint64_t rest = 0;
    std::vector<std::pair<std::vector<std::string>, std::uint64_t>> tests;
  };

  const Parts& parts_of(const Path& file);
  const std::vector<Path>& files_of(const std::string& program, Binaries& binaries);
  void add_with_includes(const Path& file, std::set<Path>& all) const;

  Path root_;
  std::multimap<std::string, Path> by_name_;
  std::map<Path, Parts> parts_;
  std::map<std::string, std::vector<Path>> by_program_;
};

}  // namespace paceline
