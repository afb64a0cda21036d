#include "tracer/native_stack.hpp"

#include <pthread.h>
#include <unwind.h>

#include <algorithm>

namespace paceline::tracer {
namespace {

constexpr std::size_t kMostNativeFrames = 512;

/// A coroutine may run elsewhere. Its stack is unwound each time.
const Span& own_stack() {
  thread_local const Span span = [] {
    pthread_attr_t attributes;
    void* low = nullptr;
    std::size_t bytes = 0;
    if (::pthread_getattr_np(::pthread_self(), &attributes) != 0) return Span();
    ::pthread_attr_getstack(&attributes, &low, &bytes);
    ::pthread_attr_destroy(&attributes);
    const auto begin = reinterpret_cast<std::uintptr_t>(low);
    return Span{begin, begin + bytes};
  }();
  return span;
}

/// The innermost first, from the function that has the frame at `anchor` outwards.
std::vector<Return> unwind(std::uintptr_t anchor) {
  std::vector<Return> all;
  all.reserve(kMostNativeFrames);  // No exception can leave the callback.
  const auto add = [](_Unwind_Context* context, void* data) {
    auto& found = *static_cast<std::vector<Return>*>(data);
    if (const std::uintptr_t address = _Unwind_GetIP(context); address != 0)
      found.push_back({address, _Unwind_GetCFA(context) - sizeof address});
    return found.size() < kMostNativeFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(add, &all);
  all.erase(all.begin(),
            std::find_if(all.begin(), all.end(), [&](auto& each) { return each.slot > anchor; }));
  return all;
}

/// The function that was called just before a return address; zero if that is not plain. One that
/// ends in `return cudaStreamSynchronize(s)` has left the stack by then, and is known only so.
std::uintptr_t callee_before([[maybe_unused]] std::uintptr_t address,
                             [[maybe_unused]] const Segments& segments) {
#ifdef __x86_64__
  const auto skips = [&](std::uintptr_t& at, std::string_view code) {
    constexpr std::size_t kLongestJump = 6;
    if (segments.at(at, kLongestJump) == nullptr) return false;
    for (std::size_t i = 0; i < code.size(); ++i) {
      if (load<char>(at + i) != code[i]) return false;
    }
    at += code.size();
    return true;
  };
  const auto target = [](std::uintptr_t operand) {
    return operand + 4 + static_cast<std::uintptr_t>(std::intptr_t{load<std::int32_t>(operand)});
  };
  const auto through_table = [&](std::uintptr_t operand) {
    const bool is_loaded = segments.at(target(operand), sizeof operand) != nullptr;
    return is_loaded ? load<std::uintptr_t>(target(operand)) : 0;
  };
  if (std::uintptr_t at = address - 6; skips(at, "\xFF\x15")) return through_table(at);
  std::uintptr_t at = address - 5;
  if (!skips(at, "\xE8") || segments.at(target(at)) != segments.at(at)) return 0;
  const std::uintptr_t direct = at = target(at);
  skips(at, "\xF3\x0F\x1E\xFA");  // A stub of the linker's is endbr64, bnd and jmp *table.
  skips(at, "\xF2");
  return skips(at, "\xFF\x25") ? through_table(at) : direct;
#else
  return 0;
#endif
}

}  // namespace

[[gnu::noinline]] std::size_t NativeStacks::capture(LogWriter& log,
                                                    std::unique_lock<std::mutex>& lock) {
  const auto anchor = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (const std::size_t known = known_.find(anchor, own_stack()); known != 0) return known;

  std::shared_ptr<const Segments> segments = segments_;
  lock.unlock();
  const std::vector<Return> returns = unwind(anchor);
  if (!segments || segments->are_stale()) segments = std::make_shared<Segments>();
  lock.lock();
  segments_ = segments;
  std::size_t frame = 0;
  for (auto each = returns.rbegin(); each != returns.rend(); ++each) {
    // A call may be the last instruction of its function.
    for (const std::uintptr_t at : {each->address - 1, callee_before(each->address, *segments)}) {
      if (const Segment* segment = segments->at(at))
        frame = log.frame({frame, log.name(segment->file), 0, at - segment->base});
    }
  }

  // Another processor keeps a return address elsewhere.
  const auto is_in_slot = [](const Return& each) {
    return own_stack().holds(each.slot, sizeof each.slot) &&
           load<std::uintptr_t>(each.slot) == each.address;
  };
  if (std::all_of(returns.begin(), returns.end(), is_in_slot)) known_.add(anchor, returns, frame);
  return frame;
}

}  // namespace paceline::tracer
