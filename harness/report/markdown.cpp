#include <fmt/core.h>

#include "base/text.hpp"
#include "report/documents.hpp"
#include "report/escape.hpp"
#include "report/text.hpp"

namespace paceline {
namespace {

/// GitHub takes 65,536 characters in a comment, and 1 MiB in a job's summary.
constexpr std::size_t kMostRows = 200;
constexpr std::size_t kMostExplained = 20;

}  // namespace

std::string markdown_report(const Results& results) {
  std::string text = fmt::format("## Paceline: {}\n\n", name_of(verdict_of(results)));
  for (const std::string& line : closing_lines(results)) text += escape_markdown(line) + "\n";
  for (const std::string& line : note_lines(results)) text += "\n" + escape_markdown(line) + "\n";

  Grid grid = results_grid(results);
  const std::size_t all = grid.rows.size();
  grid.rows.resize(std::min(all, kMostRows));
  text += "\n" + to_markdown(grid);
  if (all > kMostRows)
    text += fmt::format("\nThese are the worst {}. The HTML report has all {}.\n", kMostRows, all);

  std::size_t explained = 0;
  for (const CaseResult* result : worst_first(results)) {
    if (result->verdict == Verdict::pass || result->verdict == Verdict::skipped ||
        ++explained > kMostExplained)
      continue;
    text += fmt::format("\n**{}** {}: {}\n\n", name_of(result->verdict),
                        escape_markdown(full_name(*result)), escape_markdown(headline(*result)));
    for (const auto* lines : {&result->details, &result->advice}) {
      for (const std::string& line : *lines) text += "- " + escape_markdown(line) + "\n";
    }
  }
  return text;
}

}  // namespace paceline
