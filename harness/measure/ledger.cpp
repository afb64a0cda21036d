#include "measure/ledger.hpp"

#include <algorithm>
#include <set>

namespace paceline {

double Ledger::apply(const std::vector<MemoryEvent>& events) {
  std::set<std::uint64_t> own;
  std::uint64_t own_bytes = 0;
  std::uint64_t peak_bytes = 0;
  for (const MemoryEvent& event : events) {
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
  added_blocks_.push_back(static_cast<double>(held_.size()) - older_frees_);
}

double Ledger::leaked_bytes() const {
  const auto calls = static_cast<std::ptrdiff_t>(added_blocks_.size());
  const auto lowest = [&](std::ptrdiff_t third) {
    const auto first = added_blocks_.begin();
    return *std::min_element(first + third * calls / 3, first + (third + 1) * calls / 3);
  };
  if (calls < 3 || lowest(0) >= lowest(1) || lowest(1) >= lowest(2) || added_blocks_.back() <= 0)
    return 0;
  // A block from before the first call has no known size, so every block counts as average.
  double bytes = 0;
  for (const auto& block : held_) bytes += static_cast<double>(block.second);
  return bytes / static_cast<double>(held_.size()) * added_blocks_.back() /
         static_cast<double>(calls);
}

}  // namespace paceline
