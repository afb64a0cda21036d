#pragma once

#include <string>

namespace paceline {

/// The point of a sweep that a case stands for, as its framework prints it. An empty part is not
/// known.
struct Sweep {
  std::string parameter;
  std::string type;
  /// What the parts of the parameter hold that do not print: words, with `?` for one not known.
  std::string state{};

  bool operator==(const Sweep& other) const {
    return parameter == other.parameter && type == other.type && state == other.state;
  }
};

/// Valid UTF-8, with a space for each line break.
std::string on_one_line(std::string name);

/// A printed value, with `?` for what may differ between runs, and of bounded length.
std::string stable_text(const std::string& printed);

/// The state in GoogleTest's dumps of bytes, less what is or may be an address.
std::string state_in(const std::string& printed);

/// The words of two states that are alike.
std::string agreed_state(const std::string& a, const std::string& b);

/// Whether both know a part, and differ in it.
bool contradict(const Sweep& a, const Sweep& b);

/// `known`, with the parts that only `more` knows.
Sweep completed(Sweep known, const Sweep& more);

/// The type and the parameter, as in `float, 1000`.
std::string text_of(const Sweep& sweep);

/// A case's name as reports show it, as in `Norm.Forward/1 (1000)`.
std::string with_sweep(const std::string& name, const Sweep& sweep);

/// What the names of one sweep share: `Run/0` and `Run/1` have the same, but neither `Fp16/0` and
/// `Fp32/0` nor the labels `Run/0/16` and `Run/0/32`. `sweep` is any of its points.
std::string without_places(std::string_view name, const Sweep& sweep);

}  // namespace paceline
