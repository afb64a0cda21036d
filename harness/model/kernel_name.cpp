#include "model/kernel_name.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/text.hpp"

namespace paceline {
namespace {

constexpr std::size_t kLongestName = 90;

/// With separate compilation, nvcc puts `__nv_static_<n>_<n characters>_` before a local kernel.
/// Those characters change from build to build.
std::string without_static_prefix(const std::string& symbol) {
  constexpr std::string_view kPrefix = "__nv_static_";
  if (!starts_with(symbol, kPrefix)) return symbol;
  char* end = nullptr;
  const std::size_t length = std::strtoul(symbol.c_str() + kPrefix.size(), &end, 10);
  const std::string_view rest = end;
  return rest.size() > 2 && length < rest.size() - 2 ? std::string(rest.substr(length + 2))
                                                     : symbol;
}

std::string demangle(const std::string& symbol) {
  if (!starts_with(symbol, "_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

std::string_view without_signature(std::string_view name) {
  if (starts_with(name, "void ")) name.remove_prefix(5);
  if (!ends_with(name, ")")) return name;
  int depth = 0;
  for (std::size_t i = name.size() - 1; i > 0; --i) {
    depth += static_cast<int>(name[i] == ')') - static_cast<int>(name[i] == '(');
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

std::string without_namespaces(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string out;
  while (!name.empty()) {
    if (starts_with(name, kAnonymous)) {
      name.remove_prefix(kAnonymous.size());
    } else if (starts_with(name, "::") && !ends_with(out, ">") && !ends_with(out, ")")) {
      out.erase(out.find_last_of("<(, :*&") + 1);
      name.remove_prefix(2);
    } else {
      if (!starts_with(name, " >")) out += name.front();
      name.remove_prefix(1);
    }
  }
  return out;
}

/// Replaces the template arguments at `level` and below by three dots.
std::string fold(std::string_view name, int level) {
  std::string out;
  int depth = 0;
  for (const char c : name) {
    if (c == '>') --depth;
    if (depth < level) out += c;
    if (c == '<' && ++depth == level) out += "...";
  }
  return out;
}

}  // namespace

std::string short_kernel_name(const std::string& symbol) {
  std::string name = without_namespaces(without_signature(demangle(without_static_prefix(symbol))));
  for (int level = 3; level > 0 && name.size() > kLongestName; --level) name = fold(name, level);
  return name;
}

void name_kernels(std::vector<Kernel>& kernels) {
  for (Kernel& kernel : kernels) kernel.name = short_kernel_name(kernel.name);
}

}  // namespace paceline
