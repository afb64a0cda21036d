#pragma once

// What a kernel's symbol says of it.

#include <string>
#include <string_view>
#include <vector>

namespace paceline {

/// None of it changes with the build or its folder.
struct Symbol {
  /// Without return type, parameters and namespaces. A symbol that is beyond the demangler has
  /// three dots for its template arguments.
  std::string name;
  /// The function around each lambda in its template arguments, as in `scan#2` for the second.
  std::vector<std::string> lambdas;
  std::string text;  ///< The whole declaration, or the symbol if it could not be demangled.
  bool is_demangled = true;
  std::string file;  ///< The source that it is local to, as in `scan_cu`, if the symbol tells.
};

/// The declaration of a mangled symbol. Any other text stays as it is.
std::string demangle(const std::string& symbol);

/// Takes a mangled symbol, a demangled one or a plain name.
Symbol read_symbol(const std::string& symbol);

/// Leaves out CUB's and Thrust's inline namespace, which holds their version and the architectures.
std::string without_abi_tags(std::string_view text);

/// `tile<Shape>` of `ns::tile<ns::Shape>`.
std::string without_namespaces(std::string_view name);

}  // namespace paceline
