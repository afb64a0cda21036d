#include "import/binaries.hpp"

#include <cstdlib>

#include "base/digest.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace paceline {

const FunctionTable& Binaries::functions_of(const std::string& file) {
  return binaries_.try_emplace(file, file).first->second.functions;
}

void Binaries::read_lines(const std::string& file, const std::set<std::uint64_t>& addresses) {
  if (!functions_of(file).has_line_numbers()) return;
  std::string input;
  for (const std::uint64_t address : addresses) {
    if (lines_.try_emplace({file, address}).second) input += "0x" + to_hex(address) + "\n";
  }
  if (input.empty()) return;
  // It prints each address, and then a function and a `file:line` for each level of inlining.
  const os::Captured found =
      os::capture({{"addr2line", "-a", "-f", "-i", "-e", file}, {}, {}}, input);
  const std::vector<std::string_view> rows = split_lines(found.output);
  std::vector<SourceLine>* own = nullptr;
  std::map<std::string_view, Path> resolved;  // Thousands of rows name the same few files.
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (starts_with(rows[i], "0x")) {
      own = &lines_[{file, std::strtoull(std::string(rows[i]).c_str(), nullptr, 16)}];
    } else if (own != nullptr && ++i < rows.size() && starts_with(rows[i], "/")) {
      const std::size_t colon = rows[i].rfind(':');
      const std::string_view line = rows[i].substr(colon + 1);
      const auto [source, is_new] = resolved.try_emplace(rows[i].substr(0, colon));
      if (is_new) source->second = os::resolved(source->first);
      own->push_back(
          {std::string(rows[i - 1]), source->second, std::string(line.substr(0, line.find(' ')))});
    }
  }
}

}  // namespace paceline
