#include "tracer/segments.hpp"

#include <link.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"

namespace paceline::tracer {
namespace {

unsigned long long loads_and_unloads() {
  unsigned long long count = 0;
  const auto read = [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
    *static_cast<unsigned long long*>(data) = info->dlpi_adds + info->dlpi_subs;
    return 1;
  };
  ::dl_iterate_phdr(read, &count);
  return count;
}

}  // namespace

Segments::Segments() : changes_(loads_and_unloads()) {
  const auto add = [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
    for (int i = 0; i < info->dlpi_phnum; ++i) {
      const ElfW(Phdr)& header = info->dlpi_phdr[i];
      if (header.p_type != PT_LOAD || (header.p_flags & PF_R) == 0) continue;
      const std::uintptr_t begin = info->dlpi_addr + header.p_vaddr;
      static_cast<std::vector<Segment>*>(data)->push_back(
          {{begin, begin + header.p_memsz}, info->dlpi_addr, info->dlpi_name});
    }
    return 0;
  };
  ::dl_iterate_phdr(add, &all_);
  for (Segment& each : all_) {
    if (each.file.empty()) each.file = os::own_executable();
    if (starts_with(each.file, "/")) continue;
    std::error_code no_folder;  // A test may have deleted its working directory.
    each.file = std::filesystem::current_path(no_folder) / each.file;
  }
  std::sort(all_.begin(), all_.end(), [](auto& a, auto& b) { return a.span.begin < b.span.begin; });
}

bool Segments::are_stale() const { return changes_ != loads_and_unloads(); }

const Segment* Segments::at(std::uintptr_t address, std::size_t bytes) const {
  const auto found = std::partition_point(all_.begin(), all_.end(),
                                          [&](auto& each) { return each.span.end <= address; });
  return found != all_.end() && found->span.holds(address, bytes) ? &*found : nullptr;
}

}  // namespace paceline::tracer
