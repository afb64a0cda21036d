#include "report/kernels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "model/kernel_name.hpp"
#include "report/what_changed.hpp"

namespace paceline {
namespace {

constexpr std::size_t kMostKernelLines = 6;

struct Family {
  std::vector<Kernel> before;
  std::vector<Kernel> now;
};

bool has_untagged(const std::vector<Kernel>& kernels) {
  return std::any_of(kernels.begin(), kernels.end(),
                     [](const Kernel& each) { return !ends_with(each.name, "]"); });
}

Kernel sum_of(const std::vector<Kernel>& kernels) {
  if (kernels.size() == 1) return kernels.front();
  Kernel sum;
  for (const Kernel& kernel : kernels) {
    sum.launches += kernel.launches;
    sum.time_us += kernel.time_us;
  }
  return sum;
}

double rise_us(const KernelPair& pair) {
  return (pair.now ? pair.now->time_us : 0) - (pair.before ? pair.before->time_us : 0);
}

std::string facts_of(const KernelPair& pair) {
  return pair.before && pair.now ? describe_facts(*pair.before, *pair.now) : "";
}

bool is_beyond_band(const KernelPair& pair) {
  return pair.now->time_us > upper_limit(pair.before->time_us, gauge_of(kKernelTime).tolerance);
}

std::string times_of(const Kernel& before, const Kernel& now) {
  return format_time(before.time_us) + " -> " + format_time(now.time_us);
}

std::string describe_pair(const KernelPair& pair) {
  if (!pair.before) return pair.name + "   appeared, " + format_time(rise_us(pair));
  if (!pair.now) return pair.name + "   vanished, was " + format_time(pair.before->time_us);
  const std::string facts = facts_of(pair);
  return fmt::format("{}   {} ({}){}", pair.name, times_of(*pair.before, *pair.now),
                     format_change(pair.before->time_us, pair.now->time_us),
                     facts.empty() ? "" : "   " + facts);
}

}  // namespace

std::vector<KernelPair> pair_kernels(std::vector<Kernel> before, const std::vector<Kernel>& now) {
  std::map<std::string, Family> families;
  std::multimap<std::string, Kernel> tagged;
  for (Kernel& kernel : before) {
    // Release 0.1.0 stored a symbol that it could not demangle.
    if (starts_with(kernel.name, "_Z")) kernel.name = short_kernel_name(kernel.name);
    if (ends_with(kernel.name, "]")) {
      tagged.emplace(kernel.name, kernel);
    } else {
      families[kernel_family(kernel.name)].before.push_back(kernel);
    }
  }
  std::vector<KernelPair> pairs;
  for (const Kernel& kernel : now) {
    if (tagged.count(kernel.name) == 1) {
      pairs.push_back({kernel.name, std::move(tagged.extract(kernel.name).mapped()), kernel});
    } else {
      families[kernel_family(kernel.name)].now.push_back(kernel);
    }
  }
  for (const auto& [name, kernel] : tagged) families[kernel_family(name)].before.push_back(kernel);
  for (const auto& [name, family] : families) {
    if (!family.before.empty() && !family.now.empty() &&
        (has_untagged(family.before) || has_untagged(family.now) ||
         tagged.count(family.now.front().name) > 0)) {
      pairs.push_back({family.now.size() == 1 ? family.now.front().name : name,
                       sum_of(family.before), sum_of(family.now)});
      continue;
    }
    for (const Kernel& kernel : family.now) pairs.push_back({kernel.name, {}, kernel});
    for (const Kernel& kernel : family.before) pairs.push_back({kernel.name, kernel, {}});
  }
  std::stable_sort(pairs.begin(), pairs.end(), [](const KernelPair& a, const KernelPair& b) {
    return std::abs(rise_us(a)) > std::abs(rise_us(b));
  });
  return pairs;
}

std::vector<std::string> describe_kernels(const std::vector<KernelPair>& pairs) {
  std::vector<std::string> lines;
  for (const KernelPair& pair : pairs) {
    if (!pair.before || !pair.now || !facts_of(pair).empty() || is_beyond_band(pair) ||
        std::abs(rise_us(pair)) >=
            std::max({0.01 * pair.before->time_us, 0.1, std::abs(rise_us(pairs.front())) / 10}))
      lines.push_back(describe_pair(pair));
  }
  return at_most(std::move(lines), kMostKernelLines, " kernels");
}

std::vector<std::string> blame_kernels(const std::vector<KernelPair>& pairs, bool is_gain) {
  const auto moved_us = [&](const KernelPair& pair) { return (is_gain ? -1 : 1) * rise_us(pair); };
  double most_us = 0;
  for (const KernelPair& pair : pairs) most_us = std::max(most_us, moved_us(pair));
  std::set<std::string> causes;
  for (const KernelPair& pair : pairs) {
    if (most_us == 0 || moved_us(pair) < most_us / 4) continue;
    const char* how = is_gain ? " is faster" : " is slower";
    if (!pair.before || !pair.now) how = is_gain ? " vanished" : " appeared";
    causes.insert(kernel_template(pair.name) + how);
  }
  return {causes.begin(), causes.end()};
}

}  // namespace paceline
