#include "model/frames.hpp"

#include <algorithm>

#include "model/elf.hpp"
#include "model/symbol.hpp"

namespace paceline {
namespace {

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

FunctionTable::FunctionTable(std::string_view elf) {
  const Elf file(elf);
  for (std::size_t i = 0; i < file.section_count(); ++i)
    has_line_numbers_ = has_line_numbers_ || file.name_of(file.section(i)) == ".debug_line";
  file.each_symbol([&](const Elf64_Sym& symbol, auto name) {
    const int type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_FILE) sources_.push_back(name());
    if (type == STT_FUNC && symbol.st_size > 0)
      functions_.push_back({symbol.st_value, symbol.st_value + symbol.st_size, name()});
  });
  std::stable_sort(functions_.begin(), functions_.end(),
                   [](auto& a, auto& b) { return a.begin < b.begin; });
}

std::string_view FunctionTable::at(std::uint64_t address) const {
  const auto next = std::upper_bound(functions_.begin(), functions_.end(), address,
                                     [](auto at, auto& each) { return at < each.begin; });
  return next != functions_.begin() && address < next[-1].end ? next[-1].symbol : "";
}

std::string function_name(const std::string& symbol) { return qualified_name(demangle(symbol)); }

CallingFunction calling_function(const std::vector<Frame>& frames, std::string_view kernel) {
  CallingFunction found;
  const auto calls_back = [](const Frame& each) {
    return starts_with_any(each.file, {"libcupti", "libcuda."});
  };
  for (auto frame = std::find_if(frames.begin(), frames.end(), calls_back); frame != frames.end();
       ++frame) {
    const std::string declaration = demangle(frame->symbol);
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
