#include "measure/cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <vector>

#include "base/text.hpp"

namespace paceline {
namespace {

constexpr std::string_view kCode = ".text.";

/// Reads an ELF file. Anything outside its bytes reads as empty.
class Elf {
 public:
  explicit Elf(std::string_view bytes) : bytes_(bytes), header_(read<Elf64_Ehdr>(bytes, 0)) {}

  template <class T>
  static T read(std::string_view bytes, std::size_t offset) {
    T value{};
    if (offset <= bytes.size() && sizeof value <= bytes.size() - offset) {
      std::memcpy(&value, bytes.data() + offset, sizeof value);
    }
    return value;
  }

  /// No more than the bytes have room for, whatever the header claims.
  std::size_t section_count() const {
    if (!starts_with(bytes_, ELFMAG)) return 0;
    return std::min<std::size_t>(header_.e_shnum, bytes_.size() / sizeof(Elf64_Shdr));
  }

  Elf64_Shdr section(std::size_t index) const {
    return read<Elf64_Shdr>(bytes_, header_.e_shoff + index * sizeof(Elf64_Shdr));
  }

  std::string_view content(const Elf64_Shdr& section) const {
    return section.sh_offset > bytes_.size() ? ""
                                             : bytes_.substr(section.sh_offset, section.sh_size);
  }

  std::string_view name_of(const Elf64_Shdr& section) const {
    return text(header_.e_shstrndx, section.sh_name);
  }

  std::string_view symbol_name(std::size_t table_index, std::size_t symbol) const {
    const Elf64_Shdr table = section(table_index);
    return text(table.sh_link, read<Elf64_Sym>(content(table), symbol * sizeof(Elf64_Sym)).st_name);
  }

 private:
  std::string_view text(std::size_t table_index, std::size_t offset) const {
    const std::string_view table = content(section(table_index));
    return offset > table.size() ? "" : table.substr(offset, table.find('\0', offset) - offset);
  }

  std::string_view bytes_;
  Elf64_Ehdr header_;
};

/// Whether it is one of the device runtime's entry points for a launch.
bool is_launch(std::string_view function) {
  return function == "cudaGraphLaunch" || starts_with(function, "cudaLaunchDevice") ||
         (starts_with(function, "__cuda") && contains(function, "LaunchDevice"));
}

/// The functions that call each function.
using Callers = std::multimap<std::string_view, std::string_view>;

Callers callers_in(const Elf& elf) {
  Callers callers;
  for (std::size_t i = 0; i < elf.section_count(); ++i) {
    const Elf64_Shdr section = elf.section(i);
    const std::string_view content = elf.content(section);
    const auto symbol = [&](std::size_t index) { return elf.symbol_name(section.sh_link, index); };
    // Without separate compilation, only this section names calls: as pairs of caller and callee.
    if (elf.name_of(section) == ".nv.callgraph") {
      using Call = std::array<std::int32_t, 2>;
      for (std::size_t at = 0; at < content.size(); at += sizeof(Call)) {
        const auto [caller, callee] = Elf::read<Call>(content, at);
        if (caller > 0 && callee > 0)
          callers.emplace(symbol(static_cast<std::size_t>(callee)),
                          symbol(static_cast<std::size_t>(caller)));
      }
    }
    // With it, each function has a section `.text.<name>`, whose relocations name what it calls.
    if (section.sh_type != SHT_REL && section.sh_type != SHT_RELA) continue;
    const std::string_view target = elf.name_of(elf.section(section.sh_info));
    if (!starts_with(target, kCode)) continue;
    const std::size_t step = section.sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    for (std::size_t at = 0; at < content.size(); at += step) {
      callers.emplace(symbol(ELF64_R_SYM(Elf::read<Elf64_Rel>(content, at).r_info)),
                      target.substr(kCode.size()));
    }
  }
  return callers;
}

/// Adds all that call a function, directly or not.
void add_callers(const Callers& callers, std::string_view function,
                 std::set<std::string_view>& found) {
  for (std::vector<std::string_view> pending{function}; !pending.empty();) {
    const auto [first, last] = callers.equal_range(pending.back());
    pending.pop_back();
    for (auto call = first; call != last; ++call) {
      if (found.insert(call->second).second) pending.push_back(call->second);
    }
  }
}

}  // namespace

std::set<std::string> device_side_launchers(std::string_view cubin) {
  const Callers callers = callers_in(Elf(cubin));
  std::set<std::string_view> launchers;
  for (const auto& call : callers) {
    if (is_launch(call.first)) add_callers(callers, call.first, launchers);
  }
  return {launchers.begin(), launchers.end()};
}

std::map<std::string, Digest> code_digests(std::string_view cubin) {
  const Elf elf(cubin);
  const Callers callers = callers_in(elf);
  std::map<std::string_view, Digest> sums;
  std::vector<std::string_view> functions;
  for (std::size_t i = 0; i < elf.section_count(); ++i) {
    const Elf64_Shdr section = elf.section(i);
    const std::string_view name = elf.name_of(section);
    if (!starts_with(name, kCode)) continue;
    std::set<std::string_view> users{functions.emplace_back(name.substr(kCode.size()))};
    add_callers(callers, functions.back(), users);
    const Digest own = digest_of(elf.content(section));
    for (const std::string_view user : users) sums[user] += own;
  }
  std::map<std::string, Digest> digests;
  for (const std::string_view function : functions) digests.emplace(function, sums[function]);
  return digests;
}

}  // namespace paceline
