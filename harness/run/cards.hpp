#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/files.hpp"
#include "judge/kind.hpp"
#include "run/baselines.hpp"

namespace paceline {

/// The cards and CPUs that a run has met.
class Cards {
 public:
  Cards() = default;

  /// The entries of a CTest run are processes of their own, and share their cards through a file.
  explicit Cards(Path shared_file);

  /// Takes the canaries of one process.
  void observe(const Processes& lines);

  /// Takes each line that has a baseline as a witness of its host.
  void hear(const Suite& suite, const Processes& lines, Baselines& baselines);

  /// The card that a case ran on.
  const Card& of(const Evidence& evidence);

 private:
  std::optional<Path> shared_file_;
  std::map<std::string, Card> cards_;
};

}  // namespace paceline
