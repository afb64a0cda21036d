#pragma once

#include <string>
#include <vector>

#include "model/verdict.hpp"
#include "report/grid.hpp"
#include "report/groups.hpp"

namespace paceline {

/// The cases by verdict, and within one by how much of its band each has used.
std::vector<const CaseResult*> worst_first(const Results& results);

/// Cells of a table, empty where a time is absent.
std::string time_cell(const Number& time_us);
std::string change_cell(const Number& from_us, const Number& to_us);

Colour colour_of(Verdict verdict);

/// What follows a case's name on its first line.
std::string headline(const CaseResult& result);

std::string verdict_line(const CaseResult& result, bool coloured);

/// The verdict line, then the explanation and the advice.
std::string describe_case(const CaseResult& result, bool coloured);

/// A group's cases, and the explanation of the worst.
std::vector<std::string> group_details(const Group& group);

/// A verdict line and one explanation for all the cases, where a table has their figures.
std::string describe_group(const Group& group, bool coloured);

/// Whether traced tests have a row for each verdict, or each its own.
enum class Traces { counted, listed };

Grid results_grid(const Results& results, Traces traces = Traces::counted);

/// How many cases a group has, and their cause.
std::string group_title(const Group& group);

/// How many cases have each verdict, how many were not gated, which are too noisy to guard, and how
/// the card differs from the baselines'.
std::vector<std::string> closing_lines(const Results& results);

/// What is worth a look in the cases that pass.
std::vector<std::string> note_lines(const Results& results);

/// A line for each case and an explanation for each cause, for a run that has no table.
std::string describe_cases(const Results& results, bool coloured);

/// The table, what went wrong, and the closing lines.
std::string describe_run(const Results& results, bool coloured);

}  // namespace paceline
