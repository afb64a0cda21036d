#include "measure/stack.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <map>

#include "base/files.hpp"
#include "model/elf.hpp"

namespace paceline {
namespace {

Frame frame_at(void* return_address) {
  char* const address = static_cast<char*>(return_address) - 1;  // The call may end its function.
  Dl_info info{};
  link_map* module = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) return {};
  const os::MappedFile file(*module->l_name == '\0' ? "/proc/self/exe" : module->l_name);
  const Elf64_Addr offset = reinterpret_cast<Elf64_Addr>(address) - module->l_addr;
  Frame frame{Path(info.dli_fname).filename(), {}};
  // A case has too few addresses to be worth a sorted table.
  Elf(file.bytes()).each_symbol([&](const Elf64_Sym& symbol, auto name) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && offset - symbol.st_value < symbol.st_size &&
        frame.symbol.empty())
      frame.symbol = name();
  });
  return frame;
}

}  // namespace

Stack capture_stack() {
  constexpr int kMostFrames = 48;
  Stack stack(kMostFrames);
  stack.resize(static_cast<std::size_t>(backtrace(stack.data(), kMostFrames)));
  return stack;
}

std::vector<Frame> frames_of(const Stack& stack) {
  static std::map<void*, Frame> known;
  std::vector<Frame> frames;
  for (void* address : stack) {
    const auto [place, is_new] = known.try_emplace(address);
    frames.push_back(is_new ? place->second = frame_at(address) : place->second);
  }
  return frames;
}

}  // namespace paceline
