#include "measure/ledger.hpp"

#include <algorithm>
#include <set>

namespace paceline {

double Ledger::apply(const std::vector<MemoryEvent>& events) {
  std::set<std::uint64_t> own;
  std::uint64_t own_bytes = 0;
  std::uint64_t peak_bytes = 0;
  for (const MemoryEvent& event : events) {
    if (event.resource != resource_) continue;
    if (!event.is_free) {
      held_[event.address] = event.bytes;
      own.insert(event.address);
      peak_bytes = std::max(peak_bytes, own_bytes += event.bytes);
      continue;
    }
    const auto first = held_.lower_bound(event.address);
    const auto last = held_.lower_bound(event.address + event.bytes);
    if (first == last) ++older_frees_;
    for (auto block = first; block != last; ++block) {
      if (own.erase(block->first) > 0) own_bytes -= block->second;
    }
    held_.erase(first, last);
  }
  return static_cast<double>(peak_bytes);
}

void Ledger::add_call(const std::vector<MemoryEvent>& events) {
  peak_bytes_ = std::max(peak_bytes_, apply(events));
}

double Ledger::block_bytes() const {
  double bytes = 0;
  for (const auto& block : held_) bytes += static_cast<double>(block.second);
  return held_.empty() ? 0 : bytes / static_cast<double>(held_.size());
}

}  // namespace paceline
