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

/// Follows device memory through an unbroken row of calls.
class Ledger {
 public:
  void add_call(const std::vector<MemoryEvent>& events);
  /// A reset may free what the call before it returned.
  void add_reset(const std::vector<MemoryEvent>& events) { apply(events); }

  /// The most that any call held at once, of what it allocated itself.
  double peak_bytes() const { return peak_bytes_; }

  /// What each call leaves behind. Memory that is freed in batches comes back to its lowest level,
  /// so it is a leak only if that level rises through each third of the calls.
  double leaked_bytes() const;

 private:
  /// Returns the events' own peak.
  double apply(const std::vector<MemoryEvent>& events);

  std::map<std::uint64_t, std::uint64_t> held_;
  double older_frees_ = 0;            ///< Of blocks from before the first call.
  std::vector<double> added_blocks_;  ///< After each call.
  double peak_bytes_ = 0;
};

}  // namespace paceline
