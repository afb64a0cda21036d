#pragma once

#include "judge/judge.hpp"

namespace paceline {

/// A 99% interval for the median, from order statistics. It assumes no distribution, so a case with
/// two modes does not fool it. Nothing for fewer than eight values.
std::optional<std::pair<double, double>> median_interval(std::vector<double> values);

enum class Question {
  difference,  ///< Is there any? As `compare` asks, of any two types of build.
  gate         ///< Is there one that a baseline would fail?
};

struct PairPolicy {
  /// For a difference it holds for every case; for a gate, for those that state none.
  Number tolerance_percent;
  Question question = Question::difference;
  bool is_strict = false;
};

/// Judges build B by build A. Their nth processes ran one after the other, with the same buffer
/// layout, and make a pair. Either side may be empty.
CaseResult judge_pairs(const Evidence& a, const Evidence& b, const PairPolicy& policy);

}  // namespace paceline
