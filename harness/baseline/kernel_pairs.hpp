#pragma once

// Which kernel of a baseline is which of a build.

#include <set>

#include "model/usage.hpp"

namespace paceline {

/// The name that each case has now, by the one that it had.
using NewNames = std::map<std::string, std::string>;

/// What namesakes share: several files have the kernel, or one function has several lambdas.
std::string without_numbers(const std::string& name);

/// A kernel whose name changed is found by what stayed: most of its declaration, or figures that no
/// other has. `ptx_only` are names without numbers that no other kernel can have taken.
NewNames pair_usage(const Usages& before, const Usages& now, const std::set<std::string>& ptx_only);

}  // namespace paceline
