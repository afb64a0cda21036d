#include "model/sweep.hpp"

#include "base/text.hpp"

namespace paceline {
namespace {

constexpr std::size_t kEnd = std::string_view::npos;

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == kEnd;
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

/// A part of a name, between slashes, less the number that its framework gave it. Catch2 writes
/// `test/#0` for a value and `test - Types - 0` for a type, and GoogleTest `Suite.Test/0` and
/// `Suite/0.Test`.
std::string without_place(std::string_view part, std::string_view before, const Sweep& sweep) {
  if ((starts_with(part, "#") && is_number(part.substr(1))) ||
      (!sweep.parameter.empty() && is_suite_and_test(before)))
    return without_digits(part);
  if (sweep.type.empty()) return std::string(part);
  const std::size_t dash = part.rfind(" - ");
  if (dash != part.find(" - ") && is_number(part.substr(dash + 3)))
    return without_digits(part, dash);
  const std::size_t dot = part.find('.');
  const bool is_typed_test = !before.empty() && dot != kEnd && !is_number(part.substr(dot + 1));
  return without_digits(part, 0, is_typed_test ? dot : 0);
}

std::string without_places(std::string_view name, const Sweep& sweep) {
  if (const std::size_t file = name.find(".py::"); file != kEnd)  // `file.py::test[shape0]`
    return without_digits(name, name.find('[', file), name.find("]/", file));
  std::string rest;
  std::string_view before;
  for (std::size_t start = 0; start < name.size(); start += before.size() + 1) {
    const std::string_view part = name.substr(start, name.find('/', start) - start);
    rest += without_place(part, before, sweep) + "/";
    before = part;
  }
  return rest;
}

}  // namespace

bool contradict(const Sweep& a, const Sweep& b) { return !(completed(a, b) == completed(b, a)); }

Sweep completed(Sweep known, const Sweep& more) {
  if (known.parameter.empty()) known.parameter = more.parameter;
  if (known.type.empty()) known.type = more.type;
  return known;
}

std::string text_of(const Sweep& sweep) {
  return sweep.type + (sweep.type.empty() || sweep.parameter.empty() ? "" : ", ") + sweep.parameter;
}

std::string with_sweep(const std::string& name, const Sweep& sweep) {
  const std::string text = text_of(sweep);
  return text.empty() || contains(name + "/", "/" + text + "/") ? name : name + " (" + text + ")";
}

bool are_of_one_sweep(const std::string& a, const std::string& b, const Sweep& sweep) {
  return without_places(a, sweep) == without_places(b, sweep);
}

}  // namespace paceline
