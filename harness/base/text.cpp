#include "base/text.hpp"

#include <iconv.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <locale>
#include <sstream>

namespace paceline {
namespace {

std::string with_decimals(double number, int decimals) {
  static thread_local std::ostringstream stream = [] {
    std::ostringstream made;
    made.imbue(std::locale::classic());
    return made;
  }();
  stream.str({});
  stream << std::fixed << std::setprecision(decimals) << number;
  return stream.str();
}

/// Whether the name of a case's test, or of its file, could end there.
bool is_owner_end(std::string_view name, std::size_t end) {
  return end == name.size() || name[end] == '/' ||
         (ends_with(name.substr(0, end), ".py") && starts_with(name.substr(end), "::"));
}

}  // namespace

std::string decode_text(std::string bytes) {
  if (starts_with(bytes, "\xEF\xBB\xBF")) return bytes.substr(3);
  if (!starts_with(bytes, "\xFF\xFE") && !starts_with(bytes, "\xFE\xFF")) return bytes;
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t from_left = bytes.size();
  std::size_t to_left = text.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  ::iconv(converter, &from, &from_left, &to, &to_left);
  ::iconv_close(converter);
  text.resize(text.size() - to_left);
  return text.append(from, from_left);  // What is not UTF-16 stays, for the parser to refuse.
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  for (std::string_view& line : lines) {
    if (ends_with(line, "\r")) line.remove_suffix(1);
  }
  return lines;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

bool is_blank(std::string_view text) {
  // No-break, U+2000 to U+203F less its punctuation, ideographic, and zero-width ones.
  while (!text.empty()) {
    const auto byte = [&](std::size_t i) {
      return i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
    };
    std::size_t length = byte(0) <= ' ' || byte(0) == 0x7F ? 1 : 0;
    if (starts_with(text, "\u00A0")) length = 2;
    if (byte(0) == 0xE2 && byte(1) == 0x80 &&
        (byte(2) <= 0x8F || (byte(2) >= 0xA8 && byte(2) <= 0xAF)))
      length = 3;
    for (const char* space : {"\u205F", "\u2060", "\u3000", "\uFEFF"}) {
      if (starts_with(text, space)) length = 3;
    }
    if (length == 0) return false;
    text.remove_prefix(std::min(length, text.size()));
  }
  return true;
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

void add_once(std::vector<std::string>& texts, std::string_view text) {
  if (!text.empty() && std::find(texts.begin(), texts.end(), text) == texts.end())
    texts.emplace_back(text);
}

std::vector<std::string> at_most(std::vector<std::string> items, std::size_t most,
                                 const char* noun) {
  if (items.size() > most + 1) {
    items[most] = "and " + std::to_string(items.size() - most) + " more" + noun;
    items.resize(most + 1);
  }
  return items;
}

bool belongs_to(std::string_view name, std::string_view test) {
  return starts_with(name, test) && is_owner_end(name, test.size());
}

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::size_t word_length(std::string_view text) {
  const auto is_in_word = [](char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  return static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), is_in_word) -
                                  text.begin());
}

bool has_word(std::string_view text, std::string_view word) {
  const auto is_of_word = [&](std::size_t i) {
    return i < text.size() && word_length(text.substr(i, 1)) > 0;
  };
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) {
    if (!is_of_word(at - 1) && !is_of_word(at + word.size())) return true;
  }
  return false;
}

std::vector<std::string> possible_owners(std::string_view name) {
  std::vector<std::string> owners;
  for (std::size_t end = name.size() + 1; end-- > 0;) {
    if (is_owner_end(name, end)) owners.emplace_back(name.substr(0, end));
  }
  return owners;
}

const std::string* owner_among(const std::set<std::string>& tests, const std::string& name) {
  if (tests.empty()) return nullptr;
  for (const std::string& owner : possible_owners(name)) {
    if (const auto test = tests.find(owner); test != tests.end()) return &*test;
  }
  return nullptr;
}

std::string cmake_argument(const std::string& text) {
  std::string equals = "=";
  while (contains(text + "]", "]" + equals + "]")) equals += '=';
  return "[" + equals + "[" + text + "]" + equals + "]";
}

std::size_t likeness(const std::string& a, const std::string& b) {
  return static_cast<std::size_t>(
      (std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin()) +
      (std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin()));
}

std::string format_number(double number, int digits) {
  const double size = std::abs(number);
  if (!(size < 1e18)) return "over 1e18";
  if (size < 1e-12) return "0";
  const int decimals = std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(size))));
  const double scale = std::pow(10, decimals);  // A stream would round a half to even.
  return with_decimals(std::round(number * scale) / scale, decimals);
}

std::string format_change(double from, double to) {
  if (from <= 0 || !(to / from < 1e15)) return "n/a";
  const double percent = std::round(1000 * (to / from - 1)) / 10;
  return (percent < 0 ? "-" : "+") + with_decimals(std::abs(percent), 1) + "%";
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
