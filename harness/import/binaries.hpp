#pragma once

// From an address in a program or a shared library to its function and its source.

#include <map>
#include <set>

#include "base/files.hpp"
#include "model/frames.hpp"

namespace paceline {

struct SourceLine {
  std::string symbol;
  Path file;
  std::string line;
};

class Binaries {
 public:
  const FunctionTable& functions_of(const std::string& file);

  /// Asks addr2line about all of a file's addresses at once, since it is slow to start.
  void read_lines(const std::string& file, const std::set<std::uint64_t>& addresses);

  /// The functions that were inlined there, the innermost first. Empty unless they were read.
  const std::vector<SourceLine>& lines_at(const std::string& file, std::uint64_t address) {
    return lines_[{file, address}];
  }

 private:
  struct Binary {
    explicit Binary(const Path& path) : file(path), functions(file.bytes()) {}
    os::MappedFile file;
    FunctionTable functions;
  };

  std::map<std::string, Binary> binaries_;
  std::map<std::pair<std::string, std::uint64_t>, std::vector<SourceLine>> lines_;
};

}  // namespace paceline
