#include "model/kernel_name.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>

#include "base/text.hpp"
#include "model/symbol.hpp"

namespace paceline {
namespace {

constexpr std::size_t kLongestName = 90;
constexpr std::size_t kMostLambdas = 3;
constexpr std::size_t kMostTellingWords = 2;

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

/// Where the tags of a name start, or its end.
std::size_t start_of_tags(std::string_view name) {
  return ends_with(name, "]") ? std::min(name.rfind(" ["), name.size()) : name.size();
}

struct Naming {
  Symbol symbol;
  std::string family;
  std::vector<std::string> tags;

  std::string name() const {
    return tags.empty() ? family : family + " [" + join(tags, ", ") + "]";
  }
};

Naming naming_of(const std::string& symbol) {
  if (start_of_tags(symbol) < symbol.size()) return {{}, symbol, {}};
  Naming naming{read_symbol(symbol), {}, {}};
  std::string& family = naming.family = naming.symbol.name;
  for (int level = 3; level > 0 && family.size() > kLongestName; --level)
    family = fold(family, level);
  family = kernel_family(family);
  naming.tags = naming.symbol.lambdas;
  naming.tags.resize(std::min(naming.tags.size(), kMostLambdas));
  return naming;
}

/// Each word of a declaration once, in order, and then its file.
std::vector<std::string> words_of(const Symbol& symbol) {
  std::vector<std::string> words;
  std::set<std::string_view> seen;
  for (std::string_view rest = symbol.text; symbol.is_demangled && !rest.empty();) {
    const std::string_view word = rest.substr(0, word_length(rest));
    if (!word.empty() && seen.insert(word).second) words.emplace_back(word);
    rest.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  if (!symbol.file.empty()) words.push_back(symbol.file);
  return words;
}

using Namesakes = std::vector<Naming*>;

void add_telling_words(const Namesakes& namesakes) {
  std::map<std::string, std::size_t> holders;
  for (const Naming* each : namesakes) {
    for (const std::string& word : words_of(each->symbol)) ++holders[word];
  }
  for (Naming* each : namesakes) {
    std::size_t added = 0;
    for (const std::string& word : words_of(each->symbol)) {
      if (holders[word] < namesakes.size() && ++added <= kMostTellingWords)
        each->tags.push_back(word);
    }
  }
}

std::string hash_tag(const std::string& text) {
  std::uint32_t hash = 2166136261U;  // FNV-1a, which no library's version can change.
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
  std::string tag;
  for (int shift = 28; shift >= 16; shift -= 4) tag += "0123456789abcdef"[(hash >> shift) & 15U];
  return tag;
}

void add_hashes(const Namesakes& namesakes) {
  for (Naming* each : namesakes)
    each->tags.push_back(hash_tag(each->symbol.text + each->symbol.file));
}

void add_numbers(const Namesakes& namesakes) {
  for (std::size_t i = 0; i < namesakes.size(); ++i)
    namesakes[i]->tags.push_back(std::to_string(i + 1));
}

}  // namespace

std::string short_kernel_name(const std::string& symbol) { return naming_of(symbol).name(); }

std::string distinct_kernel_name(const std::string& symbol) {
  Naming naming = naming_of(symbol);
  if (!contains(naming.family, "...")) return naming.name();
  const Symbol& read = naming.symbol;
  naming.tags.push_back(hash_tag(read.is_demangled ? read.name : read.text));
  return naming.name();
}

void name_kernels(std::vector<Kernel>& kernels) {
  std::map<std::string, Naming> namings;
  std::vector<Naming*> in_order;
  for (const Kernel& kernel : kernels) {
    const auto [place, is_new] = namings.try_emplace(kernel.name);
    if (is_new) in_order.push_back(&(place->second = naming_of(kernel.name)));
  }
  for (const auto tell_apart : {add_telling_words, add_hashes, add_numbers}) {
    std::map<std::string, Namesakes> by_name;
    for (Naming* naming : in_order) by_name[naming->name()].push_back(naming);
    if (by_name.size() == in_order.size()) break;
    for (const auto& each : by_name) {
      if (each.second.size() > 1) tell_apart(each.second);
    }
  }
  for (Kernel& kernel : kernels) kernel.name = namings[kernel.name].name();
}

std::string full_kernel_name(const std::string& symbol) {
  constexpr std::size_t kLongestDeclaration = 120;
  constexpr std::size_t kHashDigits = 8;
  Naming naming = naming_of(symbol);
  std::string_view text = naming.symbol.text;
  if (starts_with(text, "void ")) text.remove_prefix(5);
  if (text.size() > kLongestDeclaration) {
    naming.tags = {to_hex(digest_of(text)).substr(0, kHashDigits)};
  } else if (!text.empty()) {
    naming.family = text;
    naming.tags.clear();
  }
  if (!naming.symbol.file.empty()) naming.tags.push_back(naming.symbol.file);
  return naming.name();
}

std::string without_lambda_numbers(std::string_view text) {
  const auto [opening, closing] =
      starts_with(text, "_Z") ? std::pair("E", "_") : std::pair("#", "}");
  std::string out;
  for (const char c : text) {
    if (c == *closing) {
      const std::size_t digits = out.find_last_not_of("0123456789") + 1;
      if (digits > 0 && out[digits - 1] == *opening) out.erase(digits);
    }
    out += c;
  }
  return out;
}

std::string kernel_stem(const std::string& full_name) {
  return naming_of(full_name.substr(0, start_of_tags(full_name))).family;
}

std::string kernel_family(const std::string& name) {
  return contains(name, "{lambda") ? fold(name, 1) : name.substr(0, start_of_tags(name));
}

std::string kernel_template(const std::string& name) {
  const std::size_t tags = start_of_tags(name);
  return name.substr(0, std::min(tags, name.find('<'))) + name.substr(tags);
}

}  // namespace paceline
