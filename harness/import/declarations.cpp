#include "import/declarations.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "model/symbol.hpp"

namespace paceline {
namespace {

std::size_t token_length(std::string_view rest) {
  if (const std::size_t word = word_length(rest); word > 0) {
    const bool has_separator = std::isdigit(static_cast<unsigned char>(rest[0])) != 0 &&
                               starts_with(rest.substr(word), "'");
    return word + static_cast<std::size_t>(has_separator);
  }
  if (rest[0] != '"' && rest[0] != '\'') return starts_with(rest, "::") ? 2 : 1;
  std::size_t end = 1;
  while (end < rest.size() && rest[end] != rest[0] && rest[end] != '\n')
    end += rest[end] == '\\' ? 2 : 1;
  return std::min(end + 1, rest.size());
}

class Tokens {
 public:
  /// Comments and spaces make no token, but for the line feed that ends a directive.
  explicit Tokens(std::string_view rest) {
    for (bool is_directive = false; !rest.empty();) {
      std::size_t length = 1;
      if (starts_with(rest, "//")) {
        length = rest.find('\n');
      } else if (starts_with(rest, "/*")) {
        length = std::min(rest.find("*/", 2), rest.size()) + 2;
      } else if (rest[0] == '\\') {
        length = std::min(rest.find_first_not_of('\r', 1), rest.size()) + 1;
      } else if (std::isspace(static_cast<unsigned char>(rest[0])) == 0 ||
                 (is_directive && rest[0] == '\n')) {
        length = token_length(rest);
        is_directive = rest[0] == '#' || (is_directive && rest[0] != '\n');
        all_.push_back(rest.substr(0, length));
      }
      rest.remove_prefix(std::min(length, rest.size()));
    }
  }

  std::size_t size() const { return all_.size(); }
  std::string_view operator[](std::size_t i) const { return i < size() ? all_[i] : ""; }
  bool is_word(std::size_t i) const { return word_length((*this)[i]) > 0; }
  bool is_one_of(std::size_t i, std::string_view marks) const {
    return (*this)[i].size() == 1 && contains(marks, (*this)[i]);
  }

  /// The place after the first of these marks that no bracket encloses.
  std::size_t after(std::size_t i, std::string_view marks) const {
    for (int depth = 0; i < size(); ++i) {
      depth += static_cast<int>(is_one_of(i, "([{")) - static_cast<int>(is_one_of(i, ")]}"));
      if (depth <= 0 && is_one_of(i, marks)) return i + 1;
    }
    return size();
  }

 private:
  std::vector<std::string_view> all_;
};

/// The place after what starts here and declares nothing. It is `i` if a declaration starts here.
std::size_t after_framing(const Tokens& code, std::size_t i) {
  if (code.is_one_of(i, ";}")) return i + 1;
  if (code[i] == "#") {
    const bool is_guard = code[i + 1] == "ifndef" && code[i + 5] == "define" &&
                          code[i + 6] == code[i + 2] && code[i + 7] == "\n";
    if (is_guard) return i + 8;
    const bool is_idle = code[i + 1] == "include" || code[i + 1] == "endif" ||
                         (code[i + 1] == "pragma" && code[i + 2] == "once");
    return is_idle ? code.after(i, "\n") : i;
  }
  if (code[i] == "extern" && code[i + 2] == "{") return i + 3;
  if (code[i] != "namespace") return i;
  std::size_t open = i;
  while (code.is_word(open) || code[open] == "::") ++open;
  return code[open] == "{" ? open + 1 : i;
}

/// Whether a word before a bracket qualifies a declaration, as `__launch_bounds__` does.
bool is_attribute(std::string_view word) {
  return starts_with(word, "__") || word == "alignas" || word == "decltype";
}

std::string declared_name(const Tokens& code, std::size_t begin, std::size_t end) {
  int angles = 0;
  for (std::size_t i = begin; i < end && code[i] != "operator"; ++i) {
    angles += static_cast<int>(code[i] == "<") - static_cast<int>(code[i] == ">");
    if (angles != 0 || !(code.is_one_of(i, "([{=:;") || code[i] == "final")) continue;
    if (i <= begin + 1 || !code.is_word(i - 1) || code[i - 1] == "main") break;
    if (is_attribute(code[i - 1])) {
      i = code.after(i, ")") - 1;
      continue;
    }
    // A call that gives a variable its value is made before any test.
    for (std::size_t later = i; code[i] == "=" && later < end; ++later) {
      if (code[later] == "(") return {};
    }
    return std::string(code[i - 1]);
  }
  return {};
}

std::vector<std::string> test_names(const Tokens& code, std::size_t begin, std::size_t end) {
  std::vector<std::string> names(1);
  for (std::size_t i = begin; i < end; ++i) {
    if (code[i][0] == '"') return {std::string(split(code[i], '"')[1])};
    if (code[i] != ",") {
      names.back() += code[i];
    } else if (names.size() < 2) {
      names.emplace_back();
    } else {
      break;
    }
  }
  return names;
}

/// Names the declaration that starts here, and returns the place after it.
std::size_t read_head(const Tokens& code, std::size_t i, Declaration& out) {
  if (code[i] == "#") {
    // One without parameters may be a setting of the library's headers.
    if (code[i + 1] == "define" && code[i + 3] == "(") out.name = code[i + 2];
    return code.after(i, "\n");
  }
  if (code[i + 1] != "(") {
    const std::size_t end = code.after(i, ";}");
    out.name = declared_name(code, i, end);
    return end;
  }
  const std::size_t body = code.after(i, ")");
  const bool has_body = code[body] == "{";
  if (starts_with(code[i], "INSTANTIATE_") ||
      (has_body && (contains(code[i], "TEST") || code[i] == "SCENARIO")))
    out.test = test_names(code, i + 2, body - 1);
  return has_body ? code.after(body, "}") : body;
}

}  // namespace

std::vector<Declaration> declarations_of(std::string_view text) {
  const Tokens code(text);
  std::vector<Declaration> all;
  for (std::size_t i = 0; i < code.size();) {
    if (const std::size_t next = after_framing(code, i); next > i) {
      i = next;
      continue;
    }
    Declaration& each = all.emplace_back();
    std::string bare;
    for (const std::size_t end = read_head(code, i, each); i < end; ++i) {
      bare += code[i];
      if (code.is_word(i)) each.words.emplace(code[i]);
    }
    each.digest = digest_of(bare);
  }
  return all;
}

}  // namespace paceline
