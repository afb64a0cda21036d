#include "import/declarations.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.hpp"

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

/// Whether a word before a bracket only qualifies a declaration.
bool is_qualifier(std::string_view word) {
  return starts_with(word, "__") || is_any_of(word, {"alignas", "const", "decltype", "enum",
                                                     "final", "noexcept", "requires", "struct"});
}

/// Reads the names that the tokens from `begin` to `end` declare.
class Declarators {
 public:
  Declarators(const Tokens& code, std::size_t begin, std::size_t end)
      : code_(code), begin_(begin), end_(end) {}

  std::set<std::string> names() {
    for (std::size_t i = begin_; i < end_;) i = read_at(i);
    if (names_.empty() || names_.count("main") > 0 || acts_by_itself_) return {""};
    return names_;
  }

 private:
  std::size_t after_angles(std::size_t i) const {
    for (int depth = 0; i < end_; ++i) {
      depth += static_cast<int>(code_[i] == "<") - static_cast<int>(code_[i] == ">");
      if (depth == 0) break;
    }
    return i + 1;
  }

  void keep_name() {
    if (!name_.empty()) names_.emplace(std::exchange(name_, {}));
  }

  /// Skips a list of bases, an initializer or a body.
  std::size_t after_value(std::size_t i) {
    const bool is_assigned = code_[i] == "=";
    const bool is_constant = is_any_of(code_[begin_ + (code_[begin_] == "static" ? 1 : 0)],
                                       {"const", "constexpr", "inline", "template", "using"});
    const std::size_t next = std::min(code_.after(i, is_assigned ? ",;" : "}"), end_);
    for (; i < next; ++i) {
      // A call that gives a variable its value is made before any test.
      acts_by_itself_ = acts_by_itself_ || (is_assigned && !is_constant && code_[i] == "(");
      if (is_enum_ && code_.is_one_of(i, "{,") && code_.is_word(i + 1))
        names_.emplace(code_[i + 1]);
    }
    return next;
  }

  std::size_t read_at(std::size_t i) {
    const std::string_view token = code_[i];
    is_enum_ = is_enum_ || token == "enum";
    if (token == "operator" || (token == "using" && code_[i + 1] == "namespace")) {
      if (token == "operator" && code_[i - 1] == "::") keep_name();
      return end_;
    }
    if (token == "<") return after_angles(i);
    if (token == "(" && code_.is_one_of(i + 1, "*&")) {
      name_ = code_[i + 2];
    } else if (code_.is_word(i) && !is_qualifier(token)) {
      // A member goes by its class.
      if (code_[i - 1] != "::" || code_[i + 1] != "(") name_ = token;
    } else if (code_.is_one_of(i, "={:-")) {
      keep_name();
      const std::size_t next = after_value(i);
      return token == "=" || code_.is_word(next) ? next : end_;
    } else if (code_.is_one_of(i, ",;")) {
      acts_by_itself_ = acts_by_itself_ || code_[begin_] == "static";
      keep_name();
    }
    return code_.is_one_of(i, "([") ? code_.after(i, ")]") : i + 1;
  }

  const Tokens& code_;
  std::size_t begin_;
  std::size_t end_;
  std::string_view name_;
  std::set<std::string> names_;
  bool is_enum_ = false;
  bool acts_by_itself_ = false;
};

std::vector<std::string> test_names(const Tokens& code, std::size_t begin, std::size_t end) {
  std::vector<std::string> names(1);
  for (std::size_t i = begin; i < end; ++i) {
    if (code[i][0] == '"') return {std::string(code[i].substr(1, code[i].size() - 2))};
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

class Parser {
 public:
  explicit Parser(std::string_view text) : code_(text) {
    for (std::size_t i = 0; i < code_.size(); ++i) {
      if (code_[i] == "#" && code_[i + 1] == "include") last_include_ = i;
    }
  }

  std::vector<TestDeclaration> declarations() {
    std::vector<TestDeclaration> all;
    for (std::size_t i = 0; i < code_.size();) {
      const std::size_t begin = i;
      if ((i = after_framing(begin)) > begin) continue;
      TestDeclaration& each = all.emplace_back();
      i = read_head(begin, each);
      std::string bare;
      const auto add = [&](std::size_t from, std::size_t to) {
        for (; from < to; ++from) {
          bare += code_[from];
          if (code_.is_word(from)) each.words.emplace(code_[from]);
          each.is_definition = each.is_definition || code_.is_one_of(from, "{=");
        }
      };
      for (const std::vector<std::size_t>& branches : conditions_) {
        for (const std::size_t line : branches) add(line, code_.after(line, "\n"));
      }
      add(begin, i);
      each.digest = digest_of(bare);
    }
    return all;
  }

 private:
  std::size_t after_directive(std::size_t i) {
    const std::string_view kind = code_[i + 1];
    if (kind == "ifndef" && code_[i + 5] == "define" && code_[i + 6] == code_[i + 2] &&
        code_[i + 7] == "\n") {  // An include guard.
      conditions_.emplace_back();
      return i + 8;
    }
    if (starts_with(kind, "if")) conditions_.emplace_back();
    const bool is_branch = starts_with(kind, "if") || starts_with(kind, "el");
    if (is_branch && !conditions_.empty()) conditions_.back().push_back(i);
    if (kind == "endif" && !conditions_.empty()) conditions_.pop_back();
    const bool is_idle =
        is_branch || is_any_of(kind, {"endif", "include"}) || code_[i + 2] == "once";
    return is_idle ? code_.after(i, "\n") : i;
  }

  /// The place after what starts here and declares nothing. It is `i` if a declaration starts here.
  std::size_t after_framing(std::size_t i) {
    if (code_.is_one_of(i, ";}")) return i + 1;
    if (code_[i] == "#") return after_directive(i);
    if (code_[i] == "static_assert") return code_.after(i, ";");
    if (code_[i] == "extern" && code_[i + 2] == "{") return i + 3;
    if (code_[i] != "namespace") return i;
    std::size_t open = i;
    while (code_.is_word(open) || code_[open] == "::") ++open;
    return code_[open] == "{" ? open + 1 : i;
  }

  /// A closing brace need not end one, as in `struct {} a;` and `A::A() : a{}, b{} {}`.
  std::size_t after_declaration(std::size_t i) const {
    do {
      i = code_.after(i, ";}");
    } while (code_[i - 1] == "}" &&
             (code_.is_one_of(i, ",{") || (code_.is_word(i) && code_.is_one_of(i + 1, ";,=["))));
    return i;
  }

  std::size_t read_macro(std::size_t i, TestDeclaration& out) const {
    const std::string_view macro = code_[i];
    const std::size_t body = code_.after(i, ")");
    const bool has_body = code_[body] == "{";
    const bool is_of_tests = contains(macro, "TEST") || macro == "SCENARIO";
    if (is_of_tests && (has_body || starts_with(macro, "INSTANTIATE_"))) {
      out.test = test_names(code_, i + 2, body - 1);
    } else {
      out.names.emplace(contains(macro, "TYPED_TEST") ? code_[i + 2] : "");
    }
    return has_body ? code_.after(body, "}") : body;
  }

  /// Names the declaration that starts here, and returns the place after it.
  std::size_t read_head(std::size_t i, TestDeclaration& out) const {
    if (code_[i] == "#") {
      const bool is_macro = code_[i + 1] == "define";
      if (is_macro) out.names.emplace(code_[i + 2]);
      // Before an include, it may be a setting of the library's headers.
      if (!is_macro || (i < last_include_ && code_[i + 3] != "(")) out.names.emplace();
      return code_.after(i, "\n");
    }
    if (code_[i + 1] == "(") return read_macro(i, out);
    const std::size_t end = after_declaration(i);
    out.names = Declarators(code_, i, end).names();
    return end;
  }

  Tokens code_;
  std::size_t last_include_ = 0;
  std::vector<std::vector<std::size_t>> conditions_;  ///< The lines so far of each open `#if`.
};

}  // namespace

std::vector<TestDeclaration> declarations_of(std::string_view text) {
  return Parser(text).declarations();
}

}  // namespace paceline
