#pragma once

// Which function of the user's made a CUDA call.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace paceline {

struct Frame {
  std::string file;    ///< The program or library, without its folder.
  std::string symbol;  ///< Mangled. Empty where the file is stripped.
};

/// The functions of a program or a shared library. Its bytes must outlive this.
class FunctionTable {
 public:
  explicit FunctionTable(std::string_view elf);

  /// The symbol of the one at an address; empty if there is none.
  std::string_view at(std::uint64_t address) const;

  /// The source files that its symbols name. A stripped file has none.
  const std::vector<std::string_view>& sources() const { return sources_; }

  bool has_line_numbers() const { return has_line_numbers_; }

 private:
  struct Function {
    std::uint64_t begin;
    std::uint64_t end;
    std::string_view symbol;
  };

  std::vector<Function> functions_;
  std::vector<std::string_view> sources_;
  bool has_line_numbers_ = false;
};

/// A function's name with its namespaces, and without return type, template arguments and
/// parameters. A lambda goes by the function around it.
std::string function_name(const std::string& symbol);

struct CallingFunction {
  std::string function;  ///< The first outside CUDA's own libraries and the standard one.
  std::string through;   ///< The one of those that it called, if that is not the CUDA call itself.
};

/// Of frames that were captured inside one of CUPTI's callbacks. A launch passes through a stub
/// that has the symbol of its `kernel`.
CallingFunction calling_function(const std::vector<Frame>& frames, std::string_view kernel = {});

}  // namespace paceline
