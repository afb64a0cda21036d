#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/values.hpp"

namespace paceline {

/// What a call can take and fail to give back. The driver's calls show all but the last two.
enum class Resource { device, pinned, stream, event, graph, object, heap, pool };
constexpr std::array<std::string_view, 8> names(Resource /*tag*/) {
  return {"device", "pinned", "stream", "event", "graph", "object", "heap", "pool"};
}

/// A block of memory or a handle was taken, or given back. A free covers the blocks that start in
/// its range.
struct MemoryEvent {
  bool is_free = false;
  std::uint64_t address = 0;
  std::uint64_t bytes = 1;
  Resource resource = Resource::device;
};

/// Follows one resource through an unbroken row of calls.
class Ledger {
 public:
  explicit Ledger(Resource resource = Resource::device) : resource_(resource) {}

  void add_call(const std::vector<MemoryEvent>& events);

  /// A reset may free what the call before it returned.
  void add_reset(const std::vector<MemoryEvent>& events) { apply(events); }

  /// The most that any call held at once, of what it allocated itself.
  double peak_bytes() const { return peak_bytes_; }

  /// How many more blocks are held than before the first call.
  double added_blocks() const { return static_cast<double>(held_.size()) - older_frees_; }

  /// The average of those held. One from before the first call has no known size.
  double block_bytes() const;

  bool holds(std::uint64_t address) const { return held_.count(address) > 0; }

 private:
  /// Returns the events' own peak.
  double apply(const std::vector<MemoryEvent>& events);

  Resource resource_;
  std::map<std::uint64_t, std::uint64_t> held_;
  double older_frees_ = 0;  ///< Of blocks from before the first call.
  double peak_bytes_ = 0;
};

}  // namespace paceline
