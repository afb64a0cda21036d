#include "report/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "report/escape.hpp"
#include "report/text.hpp"

namespace paceline {
namespace {

std::string time_cell(const Number& time_us) { return time_us ? format_time(*time_us) : ""; }

std::string change_cell(const Number& from_us, const Number& to_us) {
  return from_us && to_us ? format_change(*from_us, *to_us) : "";
}

Colour colour_for(Change change) {
  if (change <= Change::refused) return Colour::red;
  return change == Change::disturbed || change == Change::missing ? Colour::yellow : Colour::none;
}

std::string explain(const UpdateRow& row) {
  const Update& update = row.update;
  std::string text;
  if (update.change == Change::failed) {
    for (const std::string_view line : split_lines(update.note))
      text += "  " + printable(line) + "\n";
  }
  for (const std::string& line : update.details) text += "  " + printable(line) + "\n";
  return text.empty() ? text : printable(row.name) + ":\n" + text;
}

}  // namespace

std::string describe_updates(const std::vector<UpdateRow>& rows, bool coloured) {
  std::vector<const UpdateRow*> sorted;
  std::set<std::string> devices;
  std::map<Change, std::size_t> counts;
  std::map<std::string, std::size_t> skips;
  for (const UpdateRow& row : rows) {
    ++counts[row.update.change];
    if (row.update.change == Change::not_measured) ++skips[row.update.note];
    if (row.update.change >= Change::not_measured) continue;
    sorted.push_back(&row);
    if (!row.device.empty()) devices.insert(row.device);
  }
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](auto* a, auto* b) { return a->update.change < b->update.change; });

  Grid grid{{"case", "device", "before", "now", "change", "update", "note"}, "llrrrll", {}};
  std::string explanations;
  for (const UpdateRow* row : sorted) {
    const Update& update = row->update;
    grid.rows.push_back(
        {{row->name, devices.size() > 1 ? row->device : "", time_cell(update.from_us),
          time_cell(update.to_us), change_cell(update.from_us, update.to_us),
          std::string(name_of(update.change)), update.change == Change::failed ? "" : update.note},
         colour_for(update.change)});
    explanations += explain(*row);
  }
  std::string text =
      "\n" + to_terminal(grid, coloured) + (sorted.empty() ? "" : "\n") + explanations;
  for (const auto& [reason, count] : skips)
    text += fmt::format("Skipped {}: {}\n", count_of(count, "case", "cases"), printable(reason));
  if (counts.count(Change::refused) > 0)
    text += "To record what was refused, say why: add --accept \"reason\".\n";
  if (counts.count(Change::disturbed) > 0)
    text +=
        "A disturbed case is not recorded. Run it again on a quiet machine; `paceline doctor` "
        "helps.\n";

  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [change, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(change)));
  return text + count_of(rows.size(), "case", "cases") + ": " + join(parts, ", ") + ".\n";
}

std::string describe_ratios(const Results& results, bool coloured) {
  Grid grid{{"case", "A", "B", "B/A", "99% interval", "pairs", "verdict"}, "lrrrlrl", {}};
  std::string explanations;
  for (const CaseResult* result : worst_first(results)) {
    std::vector<std::string> cells(grid.heads.size());
    cells.front() = full_name(*result);
    cells.back() = name_of(result->verdict);
    if (const std::optional<Ratio>& ratio = result->ratio) {
      cells[1] = format_time(ratio->a_us);
      cells[2] = format_time(ratio->b_us);
      cells[3] = fmt::format("{:.4f}", ratio->estimate);
      cells[4] = fmt::format("{:.4f} to {:.4f}", ratio->low, ratio->high);
      cells[5] = fmt::format("{}", ratio->pairs);
    }
    grid.rows.push_back({cells, colour_of(result->verdict)});
    if (result->verdict != Verdict::pass) explanations += describe_case(*result, coloured);
  }
  return "\n" + to_terminal(grid, coloured) + "\n" + explanations + closing_lines(results).front() +
         "\n";
}

std::string describe_differences(std::vector<DifferenceRow> rows, const std::string& revision) {
  std::stable_sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) {
    return a.difference.drift < b.difference.drift;
  });
  Grid grid{{"case", "device", "before", "now", "change", "", "reason"}, "llrrrll", {}};
  std::size_t unexplained = 0;
  for (const auto& [suite, device, difference] : rows) {
    std::vector<std::string> reasons = difference.reasons;
    if (difference.unexplained) {
      reasons.emplace_back(reasons.empty() ? "NO STORED REASON" : "NO STORED REASON for the rest");
      ++unexplained;
    }
    grid.rows.push_back(
        {{full_name(suite, difference.name), device, time_cell(difference.from_us),
          time_cell(difference.to_us), change_cell(difference.from_us, difference.to_us),
          std::string(name_of(difference.drift)) +
              (difference.metric == Metric::gpu ? ""
                                                : fmt::format(" ({})", name_of(difference.metric))),
          join(reasons, "; ")},
         Colour::none});
  }
  std::string text = "## Performance since " + escape_markdown(revision) + "\n\n";
  text += rows.empty() ? "No case left its band.\n" : to_markdown(grid);
  if (unexplained > 0) {
    text += "\n" + count_of(unexplained, "change has", "changes have") +
            " no stored reason. Restore the baseline from git, and record the change with "
            "`paceline update --accept`.\n";
  }
  return text;
}

}  // namespace paceline
