#pragma once

#include <string>

namespace paceline {

/// A kernel's name for people: demangled, without return type, parameters and namespaces, and with
/// template arguments folded from the inside out until it fits a line. A short name stays as it is.
std::string short_kernel_name(const std::string& symbol);

}  // namespace paceline
