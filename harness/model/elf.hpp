#pragma once

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "base/text.hpp"

namespace paceline {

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

  Elf64_Sym symbol(std::size_t table_index, std::size_t index) const {
    return read<Elf64_Sym>(content(section(table_index)), index * sizeof(Elf64_Sym));
  }

  std::string_view symbol_name(std::size_t table_index, std::size_t index) const {
    return text(section(table_index).sh_link, symbol(table_index, index).st_name);
  }

  /// Calls `visit(symbol, name)` for those of each table. `name` is a function that reads it.
  template <class Visit>
  void each_symbol(Visit visit) const {
    for (std::size_t table = 0; table < section_count(); ++table) {
      const Elf64_Shdr own = section(table);
      if (own.sh_type != SHT_SYMTAB && own.sh_type != SHT_DYNSYM) continue;
      const std::string_view symbols = content(own);
      for (std::size_t i = 0; i < symbols.size() / sizeof(Elf64_Sym); ++i)
        visit(read<Elf64_Sym>(symbols, i * sizeof(Elf64_Sym)),
              [&] { return symbol_name(table, i); });
    }
  }

  const Elf64_Ehdr& header() const { return header_; }

 private:
  std::string_view text(std::size_t table_index, std::size_t offset) const {
    const std::string_view table = content(section(table_index));
    return offset > table.size() ? "" : table.substr(offset, table.find('\0', offset) - offset);
  }

  std::string_view bytes_;
  Elf64_Ehdr header_;
};

}  // namespace paceline
