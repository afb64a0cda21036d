#include "report/escape.hpp"

#include <algorithm>

#include "base/json/document.hpp"
#include "base/text.hpp"

namespace paceline {
namespace {

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : text) {
    if (is_one_of(c, special)) out += '\\';
    out += c;
  }
  return out;
}

std::string on_one_line(std::string_view text) {
  std::string out = json::valid_utf8(text);
  std::replace_if(out.begin(), out.end(), is_control, ' ');
  return out;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out = on_one_line(text);
  for (const std::string_view tag : {"<CTest", "<Dart"}) {
    for (std::size_t at = out.find(tag); at != std::string::npos; at = out.find(tag, at))
      out.insert(++at, " ");
  }
  return out;
}

std::string escape_xml(std::string_view text) {
  std::string out;
  for (const char c : json::valid_utf8(text)) {
    if (is_one_of(c, "<>&\"'\n")) {
      out += "&#" + std::to_string(int{c}) + ";";
    } else {
      out += is_control(c) ? ' ' : c;
    }
    if (ends_with(out, "\uFFFE") || ends_with(out, "\uFFFF")) out.back() = '\xBD';  // Not in XML.
  }
  return out;
}

std::string escape_markdown(std::string_view text) {
  std::string out;
  for (const char c : on_one_line(text)) {
    // Entities, since not every renderer honours a backslash before these.
    if (is_one_of(c, "<>&@")) {
      out += c == '<' ? "&lt;" : (c == '>' ? "&gt;" : (c == '&' ? "&amp;" : "&#64;"));
    } else {
      out += with_backslashes({&c, 1}, "\\`*_[]|~$#!");
    }
  }
  return out;
}

std::string csv_field(std::string_view text) {
  std::string field = on_one_line(text);
  if (!trim(field).empty() && is_one_of(trim(field).front(), "=+-@")) field.insert(0, "'");
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           is_one_of(c, "_-+./:,=");
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

}  // namespace paceline
