#pragma once

#include <string>
#include <vector>

#include "model/verdict.hpp"
#include "report/grid.hpp"

namespace paceline {

/// The cases by verdict, and within one by how much of its band each has used.
std::vector<const CaseResult*> worst_first(const Results& results);

Colour colour_of(Verdict verdict);

/// What follows a case's name on its first line.
std::string headline(const CaseResult& result);

std::string verdict_line(const CaseResult& result, bool coloured);

/// The verdict line, then the explanation and the advice.
std::string describe_case(const CaseResult& result, bool coloured);

Grid results_grid(const Results& results);

/// How many cases have each verdict, how many were not gated, and which are too noisy to guard.
std::vector<std::string> closing_lines(const Results& results);

/// The table, what went wrong, and the closing lines.
std::string describe_run(const Results& results, bool coloured);

}  // namespace paceline
