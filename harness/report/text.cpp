#include "report/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "model/throughput.hpp"
#include "report/escape.hpp"
#include "report/lead.hpp"
#include "report/machine.hpp"
#include "report/trace.hpp"
#include "report/usage.hpp"

namespace paceline {
namespace {

constexpr std::size_t kMostCasesNamed = 20;
constexpr std::size_t kMostNotes = 10;

double share_of_band(const CaseResult& result) {
  const std::optional<Lead> lead = lead_of(result);
  return lead ? (lead->now - lead->baseline) / std::max(lead->limit - lead->baseline, 1e-9) : 0;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = static_cast<char>(c - 'a' + 'A');
  return upper;
}

std::string verdict_word(Verdict verdict, bool coloured) {
  return paint(upper_case(name_of(verdict)), coloured ? colour_of(verdict) : Colour::none);
}

std::string throughput_of(const CaseResult& result) {
  if (!result.time_us || result.evidence.processes.empty()) return {};
  return describe_throughput(result.evidence.processes.front(), *result.time_us);
}

std::string describe_median(const CaseResult& result) {
  const Finding first = leading_median(result);
  const double now_us = first.now.value_or(0);
  std::string text = fmt::format("{} {}, ", label_of(first.gauge), format_time(now_us));
  text += first.baseline > 0
              ? fmt::format("baseline {} ({}, limit {})", format_time(first.baseline),
                            format_change(first.baseline, now_us),
                            format_change(first.baseline, first.limit))
              : fmt::format("the baseline has none (limit {})", format_time(first.limit));
  if (first.verdict == Verdict::regressed) {
    text += fmt::format(", in {} of {}", first.slow_processes,
                        count_of(result.evidence.processes.size(), "process", "processes"));
  }
  return text;
}

/// Law 4: the least slowdown that would have failed, of the whole call too.
std::string describe_sensitivity(const CaseResult& result) {
  const Number& main = result.smallest_slowdown_percent;
  const Number& whole = result.smallest_wall_slowdown_percent;
  if (!main) return {};
  const Finding& device = *worst_median(result);
  const std::string of_device = fmt::format("{:+.1f}% of {}", *main, label_of(device.gauge));
  const std::string of_call =
      (whole ? fmt::format("{:+.1f}%", *whole) : "nothing") + " of the whole call";
  if (host_bound_wall(result) != nullptr || (!whole && is_host_bound(result.evidence)))
    return fmt::format("; catches {}, {} ({})", of_call, of_device, time_cell(device.now));
  return whole ? "; catches " + of_device + ", " + of_call
               : fmt::format("; catches {:+.1f}%", *main);
}

/// The same for all the cases that pass.
std::string describe_passes(const Results& results) {
  std::vector<double> percents;
  for (const CaseResult& result : results.cases) {
    if (result.verdict == Verdict::pass && result.smallest_slowdown_percent)
      percents.push_back(*result.smallest_slowdown_percent);
  }
  if (percents.size() < 2) return {};
  return fmt::format("A typical pass catches {:+.1f}%, and the widest {:+.1f}%.", median(percents),
                     *std::max_element(percents.begin(), percents.end()));
}

/// Law 4, once for a run.
std::vector<std::string> describe_ungated(const Results& results) {
  std::vector<std::string> gauges;
  std::size_t cases = 0;
  for (const CaseResult& result : results.cases) {
    if (!result.ungated.empty()) ++cases;
    for (const std::string& gauge : result.ungated) add_once(gauges, gauge);
  }
  if (cases == 0) return {};
  return {fmt::format("Not gated in {} until a plain `paceline update`: {}.",
                      count_of(cases, "case", "cases"), join(at_most(gauges, kMostNotes), ", "))};
}

/// Counts the cases whose bands are too wide, and names the widest.
std::string describe_noisy(const Results& results) {
  constexpr std::size_t kMostNamed = 3;
  std::multimap<double, std::string, std::greater<>> by_width;
  for (const CaseResult& result : results.cases) {
    if (!result.too_noisy || !is_gated(result.verdict)) continue;
    const Number& least = result.smallest_slowdown_percent;
    by_width.emplace(
        least.value_or(HUGE_VAL),
        shown_name(result) +
            (least ? fmt::format(" (catches only {:+.0f}%{})", *least,
                                 host_bound_wall(result) != nullptr ? " on the GPU" : "")
                   : " (disturbed)"));
  }
  if (by_width.empty()) return {};
  std::vector<std::string> names;
  names.reserve(by_width.size());
  for (auto& each : by_width) names.push_back(std::move(each.second));
  return "Too noisy or too short to guard much: " +
         join(at_most(std::move(names), kMostNamed), ", ") + ".";
}

}  // namespace

std::string as_lines(const std::vector<std::string>& lines, const char* indent) {
  std::string text;
  for (const std::string& line : lines) text += indent + printable(line) + "\n";
  return text;
}

std::vector<const CaseResult*> worst_first(const Results& results) {
  std::vector<const CaseResult*> cases;
  for (const CaseResult& result : results.cases) cases.push_back(&result);
  std::stable_sort(cases.begin(), cases.end(), [](const CaseResult* a, const CaseResult* b) {
    return std::pair(a->verdict, -share_of_band(*a)) < std::pair(b->verdict, -share_of_band(*b));
  });
  return cases;
}

std::string time_cell(const Number& time_us) { return time_us ? format_time(*time_us) : ""; }

std::string change_cell(const Number& from_us, const Number& to_us) {
  return from_us && to_us ? format_change(*from_us, *to_us) : "";
}

Colour colour_of(Verdict verdict) {
  if (verdict == Verdict::error || verdict == Verdict::regressed) return Colour::red;
  if (verdict == Verdict::pass || verdict == Verdict::changed) return Colour::none;
  return verdict == Verdict::faster ? Colour::green : Colour::yellow;
}

std::string headline(const CaseResult& result) {
  std::string reason = result.reason.substr(0, result.reason.find('\n'));
  const Finding* worst = worst_median(result);
  if (worst == nullptr) {
    if (!result.time_us || paired_median(result) != nullptr || result.verdict == Verdict::regressed)
      return reason;
    return format_time(*result.time_us) +
           (is_host_bound(result.evidence) ? ", wall " + format_time(wall_us(result.evidence))
                                           : "") +
           "; " + reason;
  }
  if (result.verdict != worst->verdict) return reason;
  std::string text = describe_median(result);
  if (!reason.empty()) text += ", but " + reason;
  if (result.verdict == Verdict::pass && result.unstable)
    text += "; unstable: some processes were beyond the limit";
  if (result.verdict == Verdict::pass) return text + describe_sensitivity(result);
  if (const Finding* wall = host_bound_wall(result); wall != nullptr && wall != worst)
    text +=
        fmt::format("; wall {} ({})", time_cell(wall->now), change_cell(wall->baseline, wall->now));
  return text;
}

std::string verdict_line(const CaseResult& result, bool coloured) {
  return verdict_word(result.verdict, coloured) + "  " +
         printable(shown_name(result) + "  " + headline(result)) + "\n";
}

std::string rest_of_reason(const CaseResult& result) {
  const std::size_t end = result.reason.find('\n');
  if (end == std::string::npos) return {};
  const auto lines = split_lines(std::string_view(result.reason).substr(end + 1));
  return as_lines({lines.begin(), lines.end()}, "  ");
}

std::string describe_case(const CaseResult& result) {
  return verdict_line(result, false) + rest_of_reason(result) + as_lines(result.details, "  ") +
         as_lines(result.advice, "  ");
}

std::string names_of(const Group& group) {
  std::vector<std::string> names;
  for (const CaseResult* result : group) names.push_back(shown_name(*result));
  return join(at_most(std::move(names), kMostCasesNamed), ", ");
}

std::vector<std::string> group_details(const Group& group) {
  if (const CaseResult& first = *group.front(); first.is_traced) {
    std::vector<std::string> lines{"such as " + shown_name(first)};
    if (first.reason != first.cause) lines.front() += ": " + first.reason;
    lines.insert(lines.end(), first.details.begin(), first.details.end());
    return first.verdict == Verdict::pass ? std::vector<std::string>() : lines;
  }
  const CaseResult& worst = *group.front();
  std::vector<std::string> lines{names_of(group)};
  if (worst.reason != worst.cause)
    lines.push_back("The worst is " + shown_name(worst) + ": " + headline(worst));
  lines.insert(lines.end(), worst.details.begin(), worst.details.end());
  return lines;
}

std::string group_title(const Group& group) {
  const CaseResult& first = *group.front();
  if (!first.culprit.empty()) return first.cause + ", in " + count_traced(group);
  return (first.is_traced ? count_traced(group) : count_of(group.size(), "case", "cases")) + ": " +
         first.cause;
}

std::string group_line(const Group& group, const std::string& cause, bool coloured) {
  return verdict_word(group.front()->verdict, coloured) + "  " +
         fmt::format("{} cases  {}\n", group.size(), printable(cause));
}

std::string group_line(const Group& group, bool coloured) {
  if (!is_of_traces(group)) return group_line(group, group.front()->cause, coloured);
  return verdict_word(group.front()->verdict, coloured) + "  " + printable(group_title(group)) +
         "\n";
}

Grid results_grid(const Results& results, Traces traces) {
  // Only a merged report has the same case on several devices.
  std::set<std::string> seen;
  const bool repeats =
      !std::all_of(results.cases.begin(), results.cases.end(),
                   [&](const CaseResult& result) { return seen.insert(full_name(result)).second; });
  Grid grid{
      {"case", "time", "baseline", "change", "limit", "throughput", "verdict"}, "lrrrrll", {}};
  std::map<std::pair<std::string, Verdict>, std::pair<std::size_t, std::size_t>> row_and_count;
  for (const CaseResult* result : worst_first(results)) {
    std::vector<std::string> cells(grid.heads.size());
    if (result->is_traced && traces == Traces::counted) {
      auto& [row, count] = row_and_count[{result->suite, result->verdict}];
      if (++count == 1) {
        row = grid.rows.size();
        cells.back() = name_of(result->verdict);
        grid.rows.push_back({std::move(cells), colour_of(result->verdict)});
      }
      grid.rows[row].cells.front() = result->suite + " (" + count_of(count, "case", "cases") + ")";
      continue;
    }
    cells[0] =
        shown_name(*result) + (repeats && !result->device.empty() ? " on " + result->device : "");
    if (result->time_us) cells[1] = format_time(*result->time_us);
    if (const std::optional<Lead> lead = lead_of(*result)) {
      cells[1] =
          (lead->label.empty() ? "" : lead->label + " ") + format_amount(lead->now, lead->unit);
      cells[2] = format_amount(lead->baseline, lead->unit);
      cells[3] = format_change(lead->baseline, lead->now);
      cells[4] = lead->baseline > 0 ? format_change(lead->baseline, lead->limit)
                                    : format_amount(lead->limit, lead->unit);
    } else if (result->time_us && is_host_bound(result->evidence)) {
      cells[1] = "wall " + format_time(wall_us(result->evidence));
    }
    cells[5] = throughput_of(*result);
    cells[6] = std::string(name_of(result->verdict)) +
               (result->unstable && result->verdict == Verdict::pass ? " (unstable)" : "");
    grid.rows.push_back({std::move(cells), colour_of(result->verdict)});
  }
  return grid;
}

std::vector<std::string> closing_lines(const Results& results) {
  std::map<Verdict, std::size_t> counts;
  std::size_t ungated = 0;
  bool is_of_kernels = true;  // All that was not gated.
  bool is_lenient = false;
  bool has_failed = false;
  for (const CaseResult& result : results.cases) {
    ++counts[result.verdict];
    const int code = exit_code_of(result, results);
    is_lenient = is_lenient || (result.verdict != Verdict::skipped && !result.is_optional &&
                                code == exit_code::kSkipped);
    has_failed = has_failed || code == exit_code::kNoBaseline;
    // The kernels of such an architecture were gated as cases of their own.
    const bool is_rest =
        result.verdict == Verdict::skipped && result.kernels && !result.kernels->kernels.empty();
    if (!was_compared(result) && !is_rest) {
      ++ungated;
      is_of_kernels = is_of_kernels && result.kernel_count;
    }
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts)
    parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  std::vector<std::string> lines{count_of(results.cases.size(), "case", "cases") +
                                 (parts.empty() ? "" : ": ") + join(parts, ", ") + "."};

  if (const std::string catches = describe_passes(results); !catches.empty())
    lines.push_back(catches);
  if (ungated == results.cases.size()) {
    lines.emplace_back("Nothing was compared: " + count_of(ungated, "case was", "cases were") +
                       " not gated.");
  } else if (!is_of_kernels) {
    lines.push_back(fmt::format("{} of {} cases {} not gated.", ungated, results.cases.size(),
                                ungated == 1 ? "was" : "were"));
  }
  for (std::string& line : describe_ungated_kernels(results)) lines.push_back(std::move(line));
  if (is_lenient && !has_failed) lines.back() += " PACELINE_STRICT=1 makes that a failure.";
  if (std::string noisy = describe_noisy(results); !noisy.empty())
    lines.push_back(std::move(noisy));
  for (std::string& line : caveat_lines(results)) lines.push_back(std::move(line));
  return lines;
}

std::vector<std::string> caveat_lines(const Results& results) {
  std::vector<std::string> lines = describe_ungated(results);
  for (std::string& line : describe_unjudged_traces(results)) lines.push_back(std::move(line));
  for (std::string& line : describe_cards(results)) lines.push_back(std::move(line));
  return lines;
}

std::vector<std::string> note_lines(const Group& cases) {
  std::map<std::string, Group> by_note;
  for (const CaseResult* result : cases) {
    if (result->is_traced || !is_gated(result->verdict)) continue;
    if (result->unstable && result->verdict == Verdict::pass)
      by_note["the times are unstable: some processes were beyond the limit"].push_back(result);
    for (const std::string& note : result->notes) by_note[note].push_back(result);
  }
  std::vector<std::string> lines;
  for (const auto& [note, group] : by_note) {
    const bool passes = std::all_of(group.begin(), group.end(), [](const CaseResult* each) {
      return each->verdict == Verdict::pass;
    });
    lines.push_back("Note: " + names_of(group) +
                    (!passes             ? ": "
                     : group.size() == 1 ? " passes, but "
                                         : " pass, but ") +
                    note + ".");
  }
  return lines;
}

}  // namespace paceline
