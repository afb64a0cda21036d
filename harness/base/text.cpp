#include "base/text.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace paceline {
namespace {

void append_utf8(std::string& out, std::uint32_t point) {
  if (point < 0x80) {
    out += static_cast<char>(point);
    return;
  }
  const int following = point < 0x800 ? 1 : (point < 0x10000 ? 2 : 3);
  out += static_cast<char>((0xFF80U >> following) | (point >> (6 * following)));
  for (int i = following - 1; i >= 0; --i) {
    out += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3F));
  }
}

std::string from_utf16(std::string_view bytes, bool little_endian) {
  const auto unit = [&](std::size_t at) {
    const std::uint32_t first = static_cast<unsigned char>(bytes[at]);
    const std::uint32_t second = static_cast<unsigned char>(bytes[at + 1]);
    return little_endian ? second << 8 | first : first << 8 | second;
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    std::uint32_t point = unit(at);
    if ((point & 0xFC00) == 0xD800 && at + 3 < bytes.size()) {
      at += 2;
      point = 0x10000 + ((point & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    append_utf8(text, point);
  }
  return text;
}

/// The length of the character that the text starts with; zero if it is not UTF-8 or not XML.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return 1;
  const std::size_t length = lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4);
  std::uint32_t point = lead & (0xFFU >> (length + 1));
  for (const char c : text.substr(1, length - 1))
    point = point << 6 | (static_cast<unsigned char>(c) & 0x3FU);
  if (point > 0x10FFFF || (point >= 0xD800 && point < 0xE000) || point == 0xFFFE || point == 0xFFFF)
    return 0;
  std::string again;
  append_utf8(again, point);
  return again == text.substr(0, length) && again.size() == length ? length : 0;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    out += length == 0 ? "\xEF\xBF\xBD" : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

std::string decode_text(std::string bytes) {
  if (starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF")) {
    return from_utf16(std::string_view(bytes).substr(2), bytes[0] == '\xFF');
  }
  if (starts_with(bytes, "\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (ends_with(line, "\r")) line.remove_suffix(1);
    lines.push_back(line);
  }
  return lines;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::vector<std::string> possible_owners(std::string_view name) {
  std::vector<std::string> owners{std::string(name)};
  for (std::size_t slash = name.rfind('/'); slash != std::string_view::npos;
       slash = name.rfind('/')) {
    name = name.substr(0, slash);
    owners.emplace_back(name);
  }
  return owners;
}

std::string format_number(double number, int digits) {
  const double size = std::abs(number);
  if (!(size < 1e18)) return "over 1e18";
  if (size < 1e-12) return "0";
  const int decimals = std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(size))));
  const auto places = static_cast<std::size_t>(decimals);
  std::string text = std::to_string(std::llround(size * std::pow(10, decimals)));
  if (text.size() <= places) text.insert(0, places + 1 - text.size(), '0');
  if (places > 0) text.insert(text.size() - places, ".");
  return number < 0 ? "-" + text : text;
}

std::string format_change(double from, double to) {
  if (from <= 0 || !(to / from < 1e15)) return "n/a";
  const long long tenths = std::llround(1000 * (to / from - 1));
  const long long size = std::llabs(tenths);
  return (tenths < 0 ? "-" : "+") + std::to_string(size / 10) + "." + std::to_string(size % 10) +
         "%";
}

std::string count_of(std::size_t count, std::string_view one, std::string_view many) {
  return std::to_string(count) + " " + std::string(count == 1 ? one : many);
}

std::string format_time(double microseconds) {
  const double size = std::abs(microseconds);
  if (size >= 1e6) return format_number(microseconds / 1e6) + " s";
  if (size >= 1e3) return format_number(microseconds / 1e3) + " ms";
  if (size >= 0.1 || size == 0) return format_number(microseconds) + " us";
  return format_number(microseconds * 1e3) + " ns";
}

}  // namespace paceline
