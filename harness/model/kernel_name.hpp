#pragma once

#include <string>
#include <vector>

#include "model/values.hpp"

namespace paceline {

/// A kernel's name for people: demangled, without return type, parameters and namespaces, and with
/// template arguments folded from the inside out until it fits a line. A short name stays as it is.
std::string short_kernel_name(const std::string& symbol);

/// Gives the kernels of one call, which have their symbols for names, short and distinct ones.
void name_kernels(std::vector<Kernel>& kernels);

}  // namespace paceline
