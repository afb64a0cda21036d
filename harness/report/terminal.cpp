#include "report/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "report/escape.hpp"
#include "report/text.hpp"

namespace paceline {
namespace {

/// With the summary and a command, they fill a screen of 24 lines.
constexpr std::size_t kLinesOfFindings = 20;
constexpr std::size_t kMostCasesListed = 10;

/// Over so many cases that were not judged for one reason, as all are without a GPU, share a line.
constexpr std::size_t kMostUnjudgedListed = 3;

/// The lines that name a finding, and those that explain it.
struct Entry {
  std::string head;
  std::vector<std::string> details;
};

class Findings {
 public:
  /// `sorted` has the cases of `results`, the worst first.
  Findings(const Results& results, const Group& sorted, const Printing& printing)
      : printing_(printing) {
    for (const CaseResult& result : results.cases) {
      ++devices_of_[full_name(result)];
      if (!printing.verbose && !result.is_traced && !is_gated(result.verdict))
        by_reason_[{result.verdict, result.reason}].push_back(&result);
    }
    const bool lists_passes = printing.verbose || results.cases.size() == 1;
    for (const Group& group : group_by_cause(sorted)) {
      const Verdict verdict = group.front()->verdict;
      if (verdict == Verdict::pass && !lists_passes) continue;
      if (verdict == Verdict::regressed && printing.speaker == Speaker::after_entries) continue;
      add(group);
    }
  }

  std::string text() const {
    if (entries_.empty()) return {};
    std::size_t room = kLinesOfFindings;
    for (const Entry& entry : entries_) room -= std::min(room, split_lines(entry.head).size());
    const std::size_t share = std::max<std::size_t>(room / entries_.size(), 1);
    const bool is_whole = printing_.verbose || entries_.size() == 1;
    std::string text;
    std::size_t cut = 0;
    for (const Entry& entry : entries_) {
      std::vector<std::string> details = entry.details;
      if (!is_whole) details.resize(std::min(details.size(), share));
      cut += entry.details.size() - details.size();
      text += entry.head + as_lines(details, "  ");
    }
    if (cut > 0)
      text +=
          fmt::format("PACELINE_VERBOSE=1 shows {}.\n", count_of(cut, "more line", "more lines"));
    return text;
  }

 private:
  std::string head_of(const CaseResult& result) {
    const std::string variant = result.variant.empty() ? "" : ", variant " + result.variant;
    return verdict_line(result, printing_.coloured) + rest_of_reason(result) +
           (devices_of_[full_name(result)] > 1 ? as_lines({"on " + result.device + variant}, "  ")
                                               : "");
  }

  void add(const Group& group) {
    const CaseResult& worst = *group.front();
    const Group& alike = by_reason_[{worst.verdict, worst.reason}];
    if (alike.size() > kMostUnjudgedListed) {
      if (told_.insert(&alike).second) {
        const std::string reason = worst.reason.substr(0, worst.reason.find('\n'));
        entries_.push_back({group_line(alike, reason, printing_.coloured) + rest_of_reason(worst),
                            {names_of(alike)}});
      }
    } else if (is_of_traces(group) || (group.size() > kMostCasesListed && !printing_.verbose)) {
      entries_.push_back({group_line(group, printing_.coloured), group_details(group)});
    } else {
      Entry& entry = entries_.emplace_back(Entry{{}, worst.details});
      for (const CaseResult* result : group) entry.head += head_of(*result);
      if (group.size() == 1) return;
      entry.details.insert(entry.details.begin(), fmt::format("These {} cases have one cause: {}.",
                                                              group.size(), worst.cause));
      if (entry.details.size() > 1) entry.details[1].insert(0, "In " + shown_name(worst) + ": ");
    }
  }

  const Printing& printing_;
  std::map<std::string, std::size_t> devices_of_;
  std::map<std::pair<Verdict, std::string>, Group> by_reason_;
  std::set<const Group*> told_;
  std::vector<Entry> entries_;
};

}  // namespace

std::string describe_run(const Results& results, const Printing& printing) {
  const Group sorted = worst_first(results);
  std::string text = Findings(results, sorted, printing).text();
  const bool is_one_case = results.cases.size() == 1 && !results.cases.front().is_traced;
  for (const std::string& line : note_lines(sorted)) {
    const std::vector<std::string>& said = results.cases.front().details;
    const auto is_in_line = [&](const std::string& each) { return contains(line, each); };
    if (!is_one_case || std::none_of(said.begin(), said.end(), is_in_line))
      text += as_lines({line});
  }
  text +=
      as_lines(is_one_case && !results.whole_run ? caveat_lines(results) : closing_lines(results));
  if (printing.speaker == Speaker::entry && !printing.verbose) return text;
  return text + as_lines(advice_for(sorted, printing.reader).lines);
}

}  // namespace paceline
