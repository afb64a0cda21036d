#include "report/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "baseline/names.hpp"
#include "report/escape.hpp"
#include "report/gauges.hpp"
#include "report/text.hpp"
#include "report/usage.hpp"

namespace paceline {
namespace {

std::string reasons_cell(const Difference& difference) {
  std::vector<std::string> reasons = difference.reasons;
  if (difference.unexplained)
    reasons.emplace_back(reasons.empty() ? "NO STORED REASON" : "NO STORED REASON for the rest");
  if (difference.unexplained && difference.has_lost_row)
    reasons.emplace_back("a row of its log is gone or changed");
  if (difference.unexplained && difference.before != nullptr && difference.now != nullptr &&
      difference.before->kind.name != difference.now->kind.name)
    reasons.emplace_back("if a merge brought this kind of card, run `paceline update` on it");
  if (!difference.name_was_of.empty())
    reasons.push_back("the case that had this name is now " + difference.name_was_of);
  return join(reasons, "; ");
}

Grid::Row row_of_case(const Difference& difference, const std::string& device) {
  const Place& place = difference.link.latest();
  const auto time_of = [](const Reference* each) {
    return each == nullptr ? Number() : main_time_us(*each);
  };
  const std::optional<Finding>& time = difference.time;
  const Number from_us = time ? time->baseline : time_of(difference.before);
  const Number to_us = time ? time->now : time_of(difference.now);
  std::vector<std::string> figures;
  if (time && time->gauge != kGpu) figures.push_back(label_of(time->gauge));
  for (const Finding& rise : difference.gauges)
    figures.push_back(describe_move(rise.gauge, rise.baseline, rise.now));
  const Place& with_value =
      difference.now == nullptr && difference.before != nullptr ? difference.link.old : place;
  return {{with_sweep(full_name(place.file.stem(), place.name), with_value.entry->setup.sweep),
           device, time_cell(from_us), time_cell(to_us), change_cell(from_us, to_us),
           std::string(name_of(difference.drift)) +
               (figures.empty() ? "" : " (" + join(figures, ", ") + ")"),
           reasons_cell(difference)},
          Colour::none};
}

Grid::Row row_of_kernel(const Difference& difference, bool is_of_all) {
  const Place& place = difference.link.latest();
  const std::string check = place.file.stem();
  std::string figures = is_of_all ? "every kernel" : "";
  if (!is_of_all && (difference.before != nullptr || difference.now != nullptr))
    figures = describe_kernel(difference.before,
                              difference.now == nullptr ? nullptr : &difference.now->values);
  return {{is_of_all ? check : full_name(check, place.name), place.file.parent_path(), figures,
           std::string(name_of(difference.drift)), reasons_cell(difference)},
          Colour::none};
}

std::string table_of(Grid grid, const Differences::Rows& rows) {
  for (const auto& each : rows) grid.rows.push_back(each.second);
  return to_markdown(grid);
}

}  // namespace

std::string describe_ratios(const Results& results, const std::vector<std::optional<Lead>>& leads,
                            bool coloured) {
  Grid grid{{"case", "A", "B", "B/A", "99% interval", "pairs", "verdict"}, "lrrrlrl", {}};
  for (const CaseResult* result : worst_first(results)) {
    std::vector<std::string> cells(grid.heads.size());
    cells.front() = shown_name(*result);
    cells.back() = name_of(result->verdict);
    const Finding* paired = paired_median(*result);
    if (const std::optional<Lead>& lead = leads.at(result - results.cases.data())) {
      cells[1] = lead->label + " " + format_amount(lead->baseline, lead->unit);
      cells[2] = format_amount(lead->now, lead->unit);
      if (lead->baseline > 0) cells[3] = fmt::format("{:.4f}", lead->now / lead->baseline);
      if (paired != nullptr)
        cells[4] = fmt::format("{} {:.4f} to {:.4f}", label_of(paired->gauge), paired->ratio->low,
                               paired->ratio->high);
      cells[5] = std::to_string(result->evidence.processes.size());
    } else if (paired != nullptr) {
      const bool is_main =
          metric_of(paired->gauge) == main_metric(result->evidence.processes.front().samples_us);
      cells[1] = (is_main ? "" : label_of(paired->gauge) + " ") + format_time(paired->baseline);
      cells[2] = time_cell(paired->now);
      cells[3] = fmt::format("{:.4f}", paired->ratio->estimate);
      cells[4] = fmt::format("{:.4f} to {:.4f}", paired->ratio->low, paired->ratio->high);
      cells[5] = fmt::format("{}", paired->ratio->pairs);
    }
    grid.rows.push_back({cells, colour_of(result->verdict)});
  }
  std::string text = "\n" + to_terminal(grid, coloured) + "\n";
  for (const Group& group : group_by_cause(worst_first(results))) {
    const CaseResult& worst = *group.front();
    if (worst.verdict == Verdict::pass) continue;
    text += group.size() > 1 ? group_line(group, coloured) + as_lines(group_details(group), "  ")
                             : verdict_line(worst, coloured) + rest_of_reason(worst) +
                                   as_lines(worst.details, "  ");
  }
  return text + as_lines(note_lines(worst_first(results))) + closing_lines(results).front() + "\n" +
         as_lines(advice_for(worst_first(results), {}).lines);
}

void Differences::add(const std::vector<Difference>& found, const Snapshot& old,
                      const Snapshot& now) {
  std::map<std::pair<std::filesystem::path, Drift>, std::size_t> counts;
  for (const Difference& each : found) ++counts[{each.link.latest().file, each.drift}];
  std::set<std::vector<std::string>> folded;
  for (const Difference& each : found) {
    const std::filesystem::path& file = each.link.latest().file;
    if (architecture_of(file.parent_path()).empty()) {
      const std::string variant = variant_of(file.parent_path());
      const std::string& device = (each.link.now.entry == nullptr ? old : now).at(file).device;
      cases.emplace(each.drift,
                    row_of_case(each, device + (variant.empty() ? "" : " (" + variant + ")")));
    } else {
      const Snapshot& side = each.drift == Drift::added ? now : old;
      const bool is_of_all = (each.drift == Drift::added || each.drift == Drift::removed) &&
                             side.count(file) > 0 && side.at(file).cases.size() > 1 &&
                             side.at(file).cases.size() == counts.at({file, each.drift});
      const Grid::Row row = row_of_kernel(each, is_of_all);
      if (!folded.insert(row.cells).second) continue;
      kernels.emplace(each.drift, row);
    }
    if (each.unexplained) ++unexplained;
  }
}

std::string describe_differences(const Differences& differences, const std::string& revision) {
  std::string text = "## Performance since " + escape_markdown(revision) + "\n\n";
  if (!differences.cases.empty()) {
    text += table_of({{"case", "device", "before", "now", "change", "", "reason"}, "llrrrll", {}},
                     differences.cases);
  } else {
    text += differences.kernels.empty() ? "No case moved beyond its tolerance.\n"
                                        : "No timed case moved beyond its tolerance.\n";
  }
  if (!differences.kernels.empty())
    text += "\n" + table_of({{"kernel", "architecture", "figures", "", "reason"}, "lllll", {}},
                            differences.kernels);
  for (const std::string& path : differences.not_compared)
    text += "\nNot compared, because no commit can hold it: " + escape_markdown(path) + "\n";
  if (differences.unexplained > 0) {
    text += "\n" + count_of(differences.unexplained, "change has", "changes have") +
            " no stored reason. Restore the baseline from git, and record the change with "
            "`paceline update --accept`.\n";
  }
  return text;
}

}  // namespace paceline
