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
constexpr std::size_t kMostAdviceBytes = 20000;

std::string as_list(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += "- " + escape_markdown(line) + "\n";
  return text;
}

/// Each command is a block of code, which is copied as it is.
std::string as_commands(const Advice& advice) {
  std::string text;
  for (const std::string& line : advice.lines) {
    const std::size_t end = line.find(": ");
    text += advice.commands.count(line) > 0 && end != std::string::npos
                ? fmt::format("\n{}:\n\n    {}\n", escape_markdown(line.substr(0, end)),
                              printable(line.substr(end + 2)))
                : "\n" + escape_markdown(line) + "\n";
  }
  return text;
}

}  // namespace

std::string markdown_report(const Results& results) {
  const Group sorted = worst_first(results);
  std::string text = fmt::format("## Paceline: {}\n\n", name_of(verdict_of(results)));
  for (const std::string& line : closing_lines(results)) text += escape_markdown(line) + "\n";
  for (const std::string& line : at_most(note_lines(sorted), kMostExplained))
    text += "\n" + escape_markdown(line) + "\n";

  Grid grid = results_grid(results);
  const std::size_t all = grid.rows.size();
  grid.rows.resize(std::min(all, kMostRows));
  text += "\n" + to_markdown(grid);
  if (all > kMostRows)
    text += fmt::format("\nThese are the worst {}. The HTML report has all {}.\n", kMostRows, all);

  std::size_t explained = 0;
  for (const Group& group : group_by_cause(sorted)) {
    const CaseResult& worst = *group.front();
    if (worst.verdict == Verdict::pass || worst.verdict == Verdict::skipped ||
        ++explained > kMostExplained)
      continue;
    const bool is_alone = group.size() == 1 && !is_of_traces(group);
    const std::string title =
        is_alone ? shown_name(worst) + ": " + headline(worst) : group_title(group);
    text += fmt::format("\n**{}** {}\n\n", name_of(worst.verdict), escape_markdown(title));
    text += as_list(is_alone ? worst.details : group_details(group));
  }
  const std::string advice =
      as_commands(advice_for(sorted, {Whereabouts::elsewhere, results.whole_run}));
  return text + (advice.size() <= kMostAdviceBytes ? advice
                                                   : "\nThe commands for these cases are too long "
                                                     "for this page. The run's log has them.\n");
}

}  // namespace paceline
