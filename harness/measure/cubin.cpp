#include "measure/cubin.hpp"

#include <elf.h>

#include <cstring>
#include <map>
#include <vector>

#include "base/text.hpp"

namespace paceline {
namespace {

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

  std::size_t section_count() const { return starts_with(bytes_, ELFMAG) ? header_.e_shnum : 0; }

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

}  // namespace

std::set<std::string> device_side_launchers(std::string_view cubin) {
  // Each function has a section `.text.<name>`, whose relocations name what it calls.
  constexpr std::string_view kCode = ".text.";
  const Elf elf(cubin);
  std::multimap<std::string_view, std::string_view> callers;
  std::vector<std::string_view> pending;
  for (std::size_t i = 0; i < elf.section_count(); ++i) {
    const Elf64_Shdr section = elf.section(i);
    if (section.sh_type != SHT_REL && section.sh_type != SHT_RELA) continue;
    const std::string_view target = elf.name_of(elf.section(section.sh_info));
    if (!starts_with(target, kCode)) continue;

    const std::string_view relocations = elf.content(section);
    const std::size_t step = section.sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    for (std::size_t at = 0; at < relocations.size(); at += step) {
      const std::string_view callee = elf.symbol_name(
          section.sh_link, ELF64_R_SYM(Elf::read<Elf64_Rel>(relocations, at).r_info));
      callers.emplace(callee, target.substr(kCode.size()));
      if (is_launch(callee)) pending.push_back(callee);
    }
  }

  std::set<std::string> launchers;
  while (!pending.empty()) {
    const auto [first, last] = callers.equal_range(pending.back());
    pending.pop_back();
    for (auto call = first; call != last; ++call) {
      if (launchers.emplace(call->second).second) pending.push_back(call->second);
    }
  }
  return launchers;
}

}  // namespace paceline
