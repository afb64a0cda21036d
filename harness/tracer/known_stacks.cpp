#include "tracer/known_stacks.hpp"

namespace paceline::tracer {

std::size_t KnownStacks::find(std::uintptr_t anchor, const Span& stack) const {
  if (steps_.empty() || !stack.holds(anchor)) return 0;
  std::size_t at = 0;
  while (steps_[at].slot != 0) {
    const std::uintptr_t slot = anchor + steps_[at].slot;
    if (!stack.holds(slot, sizeof slot)) return 0;
    const auto address = load<std::uintptr_t>(slot);
    if (address == steps_[at].value) {
      ++at;
      continue;
    }
    const auto branch = branches_.find(digest_of({at, address}));
    if (branch == branches_.end()) return 0;
    at = branch->second;
  }
  return steps_[at].value;
}

void KnownStacks::add(std::uintptr_t anchor, const std::vector<Return>& returns,
                      std::size_t number) {
  constexpr std::size_t kMostSteps = std::size_t{1} << 21;
  if (returns.empty()) return;
  if (steps_.size() > kMostSteps) *this = {};
  std::size_t at = 0;
  for (const auto& [address, slot] : returns) {
    if (at == steps_.size()) steps_.push_back({slot - anchor, address});
    if (steps_[at].slot != slot - anchor) return;
    at = address == steps_[at].value
             ? at + 1
             : branches_.try_emplace(digest_of({at, address}), steps_.size()).first->second;
  }
  if (at == steps_.size()) steps_.push_back({0, number});
}

}  // namespace paceline::tracer
