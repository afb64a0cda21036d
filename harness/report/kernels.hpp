#pragma once

// The kernels of a call, before and now.

#include <optional>
#include <string>
#include <vector>

#include "model/values.hpp"

namespace paceline {

/// One of the two is absent if the kernel appeared or vanished.
struct KernelPair {
  std::string name;
  std::optional<Kernel> before;
  std::optional<Kernel> now;
};

/// Pairs kernels by name. Where only one side tells a family's kernels apart, as against a baseline
/// of release 0.1.0, they are added up. The pair that moved most comes first.
std::vector<KernelPair> pair_kernels(std::vector<Kernel> before, const std::vector<Kernel>& now);

/// A line for each kernel that moved much or changed.
std::vector<std::string> describe_kernels(const std::vector<KernelPair>& pairs);

/// The kernels that account for a longer time, or a shorter, as in `gemm is slower`.
std::vector<std::string> blame_kernels(const std::vector<KernelPair>& pairs, bool is_gain);

}  // namespace paceline
