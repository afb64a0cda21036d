#include "base/json/layout.hpp"

#include <climits>

#include "base/digest.hpp"
#include "base/json/archive.hpp"

namespace paceline::json {
namespace {

constexpr std::size_t kLongestLine = 160;
constexpr std::size_t kLongestPart = 150;

/// Where to end a line of at most `room` bytes: after the last of its outermost commas, else after
/// a key, else as soon as can be.
std::size_t end_of_line(std::string_view text, std::size_t room) {
  constexpr int kAfterKey = 1000;
  std::size_t best = text.size();
  int best_cost = INT_MAX;
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i + 1 < text.size() && (i < room || best == text.size()); ++i) {
    const char c = text[i];
    if (c == '"') is_quoted = !is_quoted;
    if (c == '\\') ++i;
    if (is_quoted) continue;
    depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    const int cost = depth + (c == ':' ? kAfterKey : 0);
    if ((c == ',' || c == ':') && cost <= best_cost) {
      best = i + 1;
      best_cost = cost;
    }
  }
  return best;
}

}  // namespace

std::vector<std::string> parts_of(const std::string& text) {
  std::vector<std::string> parts(1);
  std::size_t width = 0;
  for (const char c : valid_utf8(text)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool starts_character = (byte & 0xC0) != 0x80;
    const bool is_after_word = width > kLongestPart * 4 / 5 && parts.back().back() == ' ';
    if (starts_character &&
        (width >= kLongestPart || (is_after_word && text.size() > kLongestPart))) {
      parts.emplace_back();
      width = 0;
    }
    parts.back() += c;
    width += byte < ' ' ? 6 : (c == '"' || c == '\\' ? 2 : 1);
  }
  return parts;
}

std::string shortened(const std::string& text) {
  const std::vector<std::string> parts = parts_of(text);
  return parts.size() > 1 ? parts.front() + "... " + to_hex(digest_of(text)) : text;
}

std::string in_parts(const std::string& text) {
  const std::vector<std::string> parts = parts_of(text);
  std::string out;
  parts.size() == 1 ? Writer::write(out, text) : Writer::write(out, parts);
  return out;
}

void append_line(std::string& out, std::size_t indent, std::string_view text) {
  for (const std::size_t deeper = indent + 1; !text.empty(); indent = deeper) {
    const std::size_t room = kLongestLine - indent;
    const std::size_t end = text.size() <= room ? text.size() : end_of_line(text, room);
    out.append("\n").append(indent, ' ').append(text.substr(0, end));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  }
}

}  // namespace paceline::json
