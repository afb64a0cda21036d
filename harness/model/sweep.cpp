#include "model/sweep.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace paceline {
namespace {

using Parts = std::vector<std::string_view>;

constexpr std::size_t kEnd = std::string_view::npos;

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == kEnd;
}

bool is_marked(std::string_view part) {
  return starts_with(part, "#") && is_number(part.substr(1));
}

std::string without_digits(std::string_view text, std::size_t start = 0, std::size_t end = kEnd) {
  std::string rest;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i < start || i >= end || !is_number(text.substr(i, 1))) rest += text[i];
  }
  return rest;
}

/// Whether a part of a name is GoogleTest's `Suite.Test`, and not a value like `0.5`.
bool is_suite_and_test(std::string_view part) {
  return contains(part, ".") && !contains(part, " ") && part.find_first_of("-0123456789") != 0;
}

/// The part that numbers a value in GoogleTest's `Prefix/Suite.Test/0`. Catch2 and commands mark
/// theirs, as in `test/#0`, and may have a dot anywhere. Any other number may be a size.
Parts::const_iterator unmarked_place(const Parts& parts, const Sweep& sweep) {
  const auto test = std::find_if(parts.begin(), parts.end(), is_suite_and_test);
  if ((sweep.parameter.empty() && sweep.state.empty()) || parts.end() - test < 2)
    return parts.end();
  const bool is_google_test = std::none_of(parts.begin(), parts.end(), is_marked) ||
                              (test != parts.begin() && is_number(test[1]));
  return is_google_test ? test + 1 : parts.end();
}

/// A part less the number of its type. Catch2 writes `test - Types - 0`, and GoogleTest
/// `Suite/0.Test`.
std::string without_type(std::string_view part, bool is_first) {
  const std::size_t dash = part.rfind(" - ");
  if (dash != part.find(" - ") && is_number(part.substr(dash + 3)))
    return without_digits(part, dash);
  const std::size_t dot = part.find('.');
  const bool is_typed_test = !is_first && dot != kEnd && !is_number(part.substr(dot + 1));
  return without_digits(part, 0, is_typed_test ? dot : 0);
}

}  // namespace

std::string agreed_state(const std::string& a, const std::string& b) {
  const Parts one = split(a, ' ');
  const Parts other = split(b, ' ');
  if (a.empty() || b.empty() || one.size() != other.size()) return {};
  std::vector<std::string> words;
  for (std::size_t i = 0; i < one.size(); ++i)
    words.emplace_back(one[i] == other[i] ? one[i] : "?");
  return join(words, " ");
}

bool contradict(const Sweep& a, const Sweep& b) {
  const auto differ = [](std::string_view x, std::string_view y, std::string_view unknown) {
    return x != unknown && y != unknown && x != y;
  };
  if (differ(a.parameter, b.parameter, "") || differ(a.type, b.type, "")) return true;
  if (!differ(a.state, b.state, "")) return false;
  const Parts one = split(a.state, ' ');
  const Parts other = split(b.state, ' ');
  return !std::equal(one.begin(), one.end(), other.begin(), other.end(),
                     [&](auto x, auto y) { return !differ(x, y, "?"); });
}

Sweep completed(Sweep known, const Sweep& more) {
  if (known.parameter.empty()) known.parameter = more.parameter;
  if (known.type.empty()) known.type = more.type;
  if (known.state.empty()) known.state = more.state;
  return known;
}

std::string text_of(const Sweep& sweep) {
  return sweep.type + (sweep.type.empty() || sweep.parameter.empty() ? "" : ", ") + sweep.parameter;
}

std::string with_sweep(const std::string& name, const Sweep& sweep) {
  const std::string text = text_of(sweep);
  return text.empty() || contains(name + "/", "/" + text + "/") ? name : name + " (" + text + ")";
}

std::string without_places(std::string_view name, const Sweep& sweep) {
  if (const std::size_t file = name.find(".py::"); file != kEnd)  // `file.py::test[shape0]`
    return without_digits(name, name.find('[', file), name.find("]/", file));
  const Parts parts = split(name, '/');
  const auto place = unmarked_place(parts, sweep);
  std::string rest;
  for (auto part = parts.cbegin(); part != parts.cend(); ++part) {
    if (part == place || is_marked(*part)) {
      rest += without_digits(*part);
    } else {
      rest += sweep.type.empty() ? std::string(*part) : without_type(*part, part == parts.cbegin());
    }
    rest += '/';
  }
  return rest;
}

}  // namespace paceline
