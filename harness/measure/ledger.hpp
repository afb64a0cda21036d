#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace paceline {

/// An allocation or a free of device memory. A free covers the blocks that start in its range.
struct MemoryEvent {
  bool is_free = false;
  std::uint64_t address = 0;
  std::uint64_t bytes = 1;
};

/// Follows device memory through a row of calls.
class Ledger {
 public:
  /// Returns the most that was held at once, of what these events allocated.
  double add(const std::vector<MemoryEvent>& events);

  /// How many more blocks are held than at the start.
  double added_blocks() const { return static_cast<double>(held_.size()) - older_frees_; }

  /// The size of those. A block from before the start has no known size, so it counts as average.
  double added_bytes() const;

 private:
  std::map<std::uint64_t, std::uint64_t> held_;
  double older_frees_ = 0;
};

}  // namespace paceline
