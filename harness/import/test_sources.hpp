#pragma once

// A digest of the source of a compiled test. When it changes, the test may call the library
// otherwise. So it should hold all that the test uses, and as little of other tests as it can.

#include <map>

#include "import/binaries.hpp"
#include "import/declarations.hpp"

namespace paceline {

class TestSources {
 public:
  /// `files` are the project's, from its `root`. Those of its tests are kept.
  TestSources(Path root, const std::vector<Path>& files);

  /// Of the test whose name and command are `words`, and which ran these programs.
  std::string digest(const std::string& words, const std::set<std::string>& programs,
                     Binaries& binaries);

 private:
  struct File {
    std::vector<TestDeclaration> declarations;
    bool is_shared = false;  ///< Whether the tests of other files can use them.
  };
  using Part = std::pair<const File*, const TestDeclaration*>;

  struct Index {
    std::vector<Part> tests;
    std::multimap<std::string, Part, std::less<>> by_name;
    Digest all = 0;

    /// Whether the name or the command of an entry speaks of this test.
    bool is_named_in(const std::string& words, const TestDeclaration& test) const;
  };

  File read(const Path& path) const;
  const Index& index_of(const std::set<Path>& files);
  const std::vector<Path>& files_of(const std::string& program, Binaries& binaries);
  void add_with_includes(const Path& file, std::set<Path>& all) const;

  Path root_;
  std::multimap<std::string, Path> by_name_;
  std::map<Path, File> files_;
  std::map<std::set<Path>, Index> indexes_;
  std::map<std::string, std::vector<Path>> by_program_;
};

}  // namespace paceline
