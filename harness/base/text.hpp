#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace paceline {

/// A file's bytes as UTF-8 without a byte order mark. UTF-16 is known by its mark.
std::string decode_text(std::string bytes);

/// The lines of a text, without their LF or CRLF.
std::vector<std::string_view> split_lines(std::string_view text);

/// A separator at the end starts no further part.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string_view trim(std::string_view text);
/// Whether a text holds nothing but spaces, those of Unicode too.
bool is_blank(std::string_view text);

std::string lower_case(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// Appends a text that is not empty, and not there yet.
void add_once(std::vector<std::string>& texts, std::string_view text);

/// The first `most` items and `and 3 more<noun>`, if that is shorter than the whole list.
std::vector<std::string> at_most(std::vector<std::string> items, std::size_t most,
                                 const char* noun = "");

inline bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

inline bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Whether a case belongs to a test: it has the test's name, or that name and a `/label`.
/// pytest's `a.py::b` belongs to its file too.
bool belongs_to(std::string_view name, std::string_view test);

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words);

/// How many letters, digits and underscores `text` starts with.
std::size_t word_length(std::string_view text);

/// Whether the word is there, and not as a part of a longer one.
bool has_word(std::string_view text, std::string_view word);

/// Every name that a case could belong to, longest first: `a/b/c`, `a/b`, `a`.
std::vector<std::string> possible_owners(std::string_view name);

/// The longest of `tests` that a case belongs to, or null.
const std::string* owner_among(const std::set<std::string>& tests, const std::string& name);

/// A CMake bracket argument, in which nothing is special.
std::string cmake_argument(const std::string& text);

/// How many characters two names share at their starts and at their ends.
std::size_t likeness(const std::string& a, const std::string& b);

/// A time with three digits and a fitting unit, as in `18.4 us`, whatever the locale.
std::string format_time(double microseconds);

/// The change from one number to another, as in `+15.8%`.
std::string format_change(double from, double to);

/// A count and its noun, as in `1 case` and `2 cases`.
std::string count_of(std::size_t count, std::string_view one, std::string_view many);

/// A number with at least `digits` significant digits and no exponent, whatever the locale.
std::string format_number(double number, int digits = 3);

}  // namespace paceline
