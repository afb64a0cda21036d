#include "model/symbol.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "base/text.hpp"

namespace paceline {
namespace {

constexpr std::string_view kDigits = "0123456789";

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

/// Removes `start` from the front of `text`, if it is there.
bool skip(std::string_view& text, std::string_view start) {
  if (!starts_with(text, start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::string_view take(std::string_view& text, std::size_t length) {
  const std::string_view taken = text.substr(0, length);
  text.remove_prefix(taken.size());
  return taken;
}

std::size_t take_length(std::string_view& text) {
  const std::string digits(take(text, text.find_first_not_of(kDigits)));
  return std::strtoul(digits.c_str(), nullptr, 10);
}

/// The last identifier of a mangled name such as `NS_6detail4scanI...`, or nothing.
std::string_view leading_name(std::string_view mangled) {
  for (const char* mark : {"N", "K", "L"}) skip(mangled, mark);
  if (skip(mangled, "S") && !skip(mangled, "t")) {
    take(mangled, mangled.find('_'));
    skip(mangled, "_");
  }
  std::string_view name;
  while (const std::size_t length = take_length(mangled)) {
    if (length > mangled.size()) return {};
    name = take(mangled, length);
  }
  return name;
}

/// In a mangled symbol, `Z` opens the function that a local type belongs to.
std::vector<std::string> lambdas_in_mangled(std::string_view symbol) {
  std::vector<std::string> lambdas;
  for (std::size_t at = symbol.find('Z', 2); at != std::string_view::npos;
       at = symbol.find('Z', at + 1))
    add_once(lambdas, leading_name(symbol.substr(at + 1)));
  return lambdas;
}

/// One open bracket of a demangled name.
struct Bracket {
  bool is_tag = false;      ///< It holds `__nv_dl_tag`'s arguments: a type, a function, a number.
  bool is_address = false;  ///< `&(`, around a function.
  int commas = 0;
  std::string last_name;  ///< Directly inside it.
};

std::string numbered(const std::string& function, std::size_t number) {
  return number > 1 ? function + "#" + std::to_string(number) : function;
}

/// Device code spells a lambda `f(int)::{lambda(int)#2}`, and host code
/// `__nv_dl_tag<void (*)(int), &f, 2u>`.
std::vector<std::string> lambdas_in(std::string_view name) {
  std::vector<std::string> lambdas;
  std::vector<Bracket> open(1);
  while (!name.empty()) {
    Bracket& inner = open.back();
    if (skip(name, "#") || (inner.is_tag && inner.commas == 2 && skip(name, " "))) {
      inner.last_name = numbered(inner.last_name, take_length(name));
      if (!starts_with(name, "}::")) add_once(lambdas, inner.last_name);
      skip(name, "u");
    } else if (const std::string_view word = take(name, word_length(name)); !word.empty()) {
      if (word != "const" && word != "operator" && word != "lambda") inner.last_name = word;
    } else if (skip(name, "&(")) {
      open.emplace_back().is_address = true;
    } else if (skip(name, "<") || skip(name, "(")) {
      const bool is_tag = inner.last_name == "__nv_dl_tag";
      open.emplace_back().is_tag = is_tag;
    } else if (open.size() > 1 && (skip(name, ">") || skip(name, ")"))) {
      if (inner.is_address) open[open.size() - 2].last_name = inner.last_name;
      open.pop_back();
    } else if (take(name, 1) == ",") {
      ++inner.commas;
    }
  }
  return lambdas;
}

constexpr std::array<std::string_view, 2> kLocalNamespaces{"_GLOBAL__N__", "_INTERNAL_"};

/// nvcc names what is local to a file `<hash of its path>_<length>_<file>_<hash>`.
std::string file_of(std::string_view symbol) {
  constexpr std::size_t kHashLength = 8;
  for (const std::string_view mark : {kLocalNamespaces[0], kLocalNamespaces[1], {"__nv_static_"}}) {
    std::string_view rest = symbol;
    take(rest, rest.find(mark));
    if (!skip(rest, mark)) continue;
    if (mark == "__nv_static_") take(rest, rest.find("__") + 2);
    take(rest, kHashLength + 1);
    const std::size_t length = take_length(rest);
    if (skip(rest, "_")) return std::string(take(rest, length));
  }
  return {};
}

/// Gives each namespace that nvcc named after a path the name of an anonymous one.
std::string without_paths(std::string symbol) {
  constexpr std::string_view kAnonymous = "12_GLOBAL__N_1";
  if (!starts_with(symbol, "_Z")) return symbol;
  for (const std::string_view mark : kLocalNamespaces) {
    for (std::size_t at = symbol.find(mark); at != std::string::npos;
         at = symbol.find(mark, at + 1)) {
      const std::size_t start = symbol.find_last_not_of(kDigits, at - 1) + 1;
      std::string_view rest = std::string_view(symbol).substr(start);
      const std::size_t length = take_length(rest);
      if (length <= mark.size() || length > rest.size()) continue;
      symbol.replace(start, at - start + length, kAnonymous);
      at = start;
    }
  }
  return symbol;
}

/// The length of the name of CUB's or Thrust's inline namespace that a text starts with, or zero:
/// `CUB_200302_900_NS`, `THRUST_300001_SM_800_900_NS` or `_V_300200_SM_900`.
std::size_t abi_tag_length(std::string_view text) {
  constexpr std::size_t kVersionDigits = 6;
  std::string_view rest = text;
  if (!skip(rest, "CUB_") && !skip(rest, "THRUST_") && !skip(rest, "_V_")) return 0;
  return rest.find_first_not_of(kDigits) == kVersionDigits && rest[kVersionDigits] == '_'
             ? word_length(text)
             : 0;
}

/// The same as `without_abi_tags`, for a symbol that is beyond the demangler.
std::string mangled_without_abi_tags(std::string_view symbol) {
  std::string out;
  while (!symbol.empty()) {
    std::string_view rest = symbol;
    const std::size_t length = take_length(rest);
    const bool is_tag = length > 0 && abi_tag_length(take(rest, length)) == length;
    if (is_tag) {
      symbol = rest;
    } else {
      out += take(symbol, 1);
    }
  }
  return out;
}

}  // namespace

std::string without_abi_tags(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = ends_with(out, "::") ? abi_tag_length(text) : 0;
    if (length > 0 && starts_with(text.substr(length), "::")) {
      text.remove_prefix(length + 2);
    } else {
      out += take(text, 1);
    }
  }
  return out;
}

std::string demangle(const std::string& symbol) {
  if (!starts_with(symbol, "_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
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

Symbol read_symbol(const std::string& symbol) {
  Symbol read;
  read.file = file_of(symbol);
  read.text = demangle(without_paths(without_static_prefix(symbol)));
  // The demangler gives up on a symbol of over 1,024 characters, and on some nested lambdas.
  read.is_demangled = !starts_with(read.text, "_Z");
  read.text = read.is_demangled ? without_abi_tags(read.text) : mangled_without_abi_tags(read.text);
  if (read.is_demangled) {
    read.name = without_namespaces(without_signature(read.text));
    read.lambdas = lambdas_in(without_signature(read.text));
  } else if (const auto name = leading_name(std::string_view(read.text).substr(2)); name.empty()) {
    read.name = read.text;
  } else {
    read.name = std::string(name) + "<...>";
    read.lambdas = lambdas_in_mangled(read.text);
  }
  return read;
}

}  // namespace paceline
