#include "measure/stack.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>

#include "base/files.hpp"
#include "model/elf.hpp"

namespace paceline {
namespace {

std::string symbol_at(const Elf& elf, Elf64_Addr address) {
  for (std::size_t table = 0; table < elf.section_count(); ++table) {
    const Elf64_Shdr section = elf.section(table);
    if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) continue;
    const std::string_view symbols = elf.content(section);
    for (std::size_t i = 0; i < symbols.size() / sizeof(Elf64_Sym); ++i) {
      const auto symbol = Elf::read<Elf64_Sym>(symbols, i * sizeof(Elf64_Sym));
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && address - symbol.st_value < symbol.st_size)
        return std::string(elf.symbol_name(table, i));
    }
  }
  return {};
}

Frame frame_at(void* return_address) {
  char* const address = static_cast<char*>(return_address) - 1;  // The call may end its function.
  Dl_info info{};
  link_map* module = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) return {};
  const os::MappedFile file(*module->l_name == '\0' ? "/proc/self/exe" : module->l_name);
  return {Path(info.dli_fname).filename(),
          symbol_at(Elf(file.bytes()), reinterpret_cast<Elf64_Addr>(address) - module->l_addr)};
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text && starts_with(symbol, "_Z") ? text.get() : symbol;
}

/// Without return type, template arguments and parameters. A lambda goes by the function around it.
std::string qualified_name(std::string declaration) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = declaration.find(kUnnamed)) != std::string::npos;)
    declaration.erase(at, kUnnamed.size());
  std::string name;
  int depth = 0;
  for (const char c : declaration) {
    if (depth == 0 && (c == '(' || c == '[' || c == '.')) break;
    if (depth == 0 && c != '<') name += c;
    if (depth == 0 && c == ' ') name.clear();
    depth = std::max(0, depth + static_cast<int>(c == '<') - static_cast<int>(c == '>'));
  }
  return name;
}

bool starts_with_any(std::string_view text, std::initializer_list<const char*> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](const char* start) { return starts_with(text, start); });
}

/// Whether a name is a prefix and then a capital, as all those of CUDA's interfaces are.
bool is_of_interface(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(), [&](std::string_view prefix) {
    return starts_with(name, prefix) && name.size() > prefix.size() && name[prefix.size()] >= 'A' &&
           name[prefix.size()] <= 'Z';
  });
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

CallingFunction calling_function(const std::vector<Frame>& frames, std::string_view kernel) {
  CallingFunction found;
  const auto calls_back = [](const Frame& each) {
    return starts_with_any(each.file, {"libcupti", "libcuda."});
  };
  for (auto frame = std::find_if(frames.begin(), frames.end(), calls_back); frame != frames.end();
       ++frame) {
    const std::string declaration = demangled(frame->symbol);
    const std::string name = qualified_name(declaration);
    if (contains(declaration, "paceline::detail::Repeater<") || ends_with(name, "::TestBody")) {
      found.function = "the test's body";
      break;
    }
    const bool is_library = is_of_interface(name, {"cublas", "cufft", "cusparse", "cusolver",
                                                   "curand", "cudnn", "nccl"}) ||
                            starts_with_any(name, {"thrust::", "cub::", "cuda::"});
    if (is_library) found.through = name;
    if (is_library || is_of_interface(name, {"cu", "cuda"}) ||
        starts_with_any(name, {"std::", "__", "libcudart"}) ||
        (!kernel.empty() && frame->symbol == kernel) ||
        starts_with_any(frame->file,
                        {"libcuda.", "libcudart", "libcupti", "libcublas", "libcufft",
                         "libcusparse", "libcusolver", "libcurand", "libcudnn", "libnccl"}))
      continue;
    found.function = name.empty() ? frame->file : name;
    break;
  }
  // Thrust and CUB keep all in an inline namespace that holds their version.
  if (const std::size_t first = found.through.find("::"); first != std::string::npos)
    found.through.erase(first, found.through.rfind("::") - first);
  return found;
}

}  // namespace paceline
