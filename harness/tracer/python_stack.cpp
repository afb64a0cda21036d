#include "tracer/python_stack.hpp"

#include <dlfcn.h>

#include <cstring>

#include "base/text.hpp"

namespace paceline::tracer {

/// Offsets in the structs of a 64-bit CPython, from each version's headers.
struct PythonStacks::Layout {
  const char* version;
  std::size_t top;     ///< In the thread's state: its frame, or the C frame that holds that.
  int inner;           ///< In that C frame; negative if there is none.
  std::size_t caller;  ///< In a frame, as are the next two.
  std::size_t code;
  std::size_t instruction;
  std::size_t file;  ///< In a code object, as are the next two.
  std::size_t name;
  std::size_t bytecode;  ///< Zero where a frame has its instruction's index, and not its address.
};

namespace {

constexpr PythonStacks::Layout kLayouts[]{{"3.10.", 24, -1, 24, 32, 96, 104, 112, 0},
                                          {"3.11.", 56, 8, 48, 32, 56, 112, 128, 184},
                                          {"3.12.", 56, 0, 8, 0, 56, 112, 128, 192},
                                          {"3.13.", 72, -1, 8, 0, 56, 112, 128, 200},
                                          {"3.14.", 72, -1, 8, 0, 56, 112, 128, 208}};

template <class T = const char*>
T member(const char* object, std::size_t offset) {
  T value{};
  std::memcpy(&value, object + offset, sizeof value);
  return value;
}

template <class Pointer>
Pointer exported(const char* name) {
  return reinterpret_cast<Pointer>(::dlsym(RTLD_DEFAULT, name));
}

}  // namespace

// None of these functions allocates, or counts a reference.
PythonStacks::PythonStacks()
    : code_type_(exported<const void*>("PyCode_Type")),
      is_initialized_(exported<decltype(is_initialized_)>("Py_IsInitialized")),
      thread_state_(exported<decltype(thread_state_)>("PyGILState_GetThisThreadState")),
      line_of_(exported<decltype(line_of_)>("PyCode_Addr2Line")),
      length_of_(exported<decltype(length_of_)>("PyUnicode_GetLength")),
      character_of_(exported<decltype(character_of_)>("PyUnicode_ReadChar")) {
  const auto version = exported<const char* (*)()>("Py_GetVersion");
  // A build without the global lock, or one that lists its objects, lays them out otherwise.
  if (version == nullptr || line_of_ == nullptr || contains(version(), "free-threading") ||
      exported<const void*>("PyModule_Create2TraceRefs") != nullptr)
    return;
  for (const Layout& each : kLayouts) {
    if (starts_with(version(), each.version)) layout_ = &each;
  }
}

template <class Visit>
void PythonStacks::walk(Visit visit) const {
  constexpr std::size_t kTypeOffset = 8;
  constexpr std::uintptr_t kTagBits = 3;
  const char* state = can_read() && is_initialized_() != 0 ? thread_state_() : nullptr;
  const char* frame = state == nullptr ? nullptr : member(state, layout_->top);
  if (frame != nullptr && layout_->inner >= 0) frame = member(frame, layout_->inner);
  for (; frame != nullptr; frame = member(frame, layout_->caller)) {
    const char* code = member(frame, layout_->code);
    code -= reinterpret_cast<std::uintptr_t>(code) & kTagBits;
    if (code == nullptr || member(code, kTypeOffset) != code_type_) continue;  // An entry from C.
    visit(code, layout_->bytecode == 0 ? 2 * member<int>(frame, layout_->instruction)
                                       : static_cast<int>(member(frame, layout_->instruction) -
                                                          (code + layout_->bytecode)));
  }
}

std::string PythonStacks::text_of(const char* string) const {
  std::u32string text(static_cast<std::size_t>(length_of_(string)), U' ');
  for (std::size_t i = 0; i < text.size(); ++i)
    text[i] = character_of_(string, static_cast<std::ptrdiff_t>(i));
  return Path(text).u8string();
}

// A test's stacks share most of their frames, and to read a frame's names is slow.
std::size_t PythonStacks::frame_in(LogWriter& log, std::size_t caller, const char* code,
                                   int offset) {
  const auto [known, is_new] = frames_.try_emplace(digest_of(
      {caller, reinterpret_cast<std::uintptr_t>(code), static_cast<std::uint64_t>(offset)}));
  if (is_new) {
    known->second = log.frame({caller, log.name(text_of(member(code, layout_->file))),
                               log.name(text_of(member(code, layout_->name))),
                               static_cast<std::uint64_t>(std::max(0, line_of_(code, offset)))});
  }
  return known->second;
}

std::size_t PythonStacks::capture(LogWriter& log) {
  constexpr std::size_t kMostKnown = std::size_t{1} << 16;
  Digest digest = 0;
  walk([&](const char* code, int offset) {
    digest = digest_of(
        {digest, reinterpret_cast<std::uintptr_t>(code), static_cast<std::uint64_t>(offset)});
  });
  if (known_.size() > kMostKnown) forget();
  if (const auto known = known_.find(digest); known != known_.end()) return known->second;

  std::vector<std::pair<const char*, int>> frames;
  walk([&](const char* code, int offset) { frames.emplace_back(code, offset); });
  std::size_t frame = 0;
  for (auto each = frames.rbegin(); each != frames.rend(); ++each)
    frame = frame_in(log, frame, each->first, each->second);
  return known_[digest] = frame;
}

}  // namespace paceline::tracer
