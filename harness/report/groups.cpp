#include "report/groups.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "report/advice.hpp"
#include "report/escape.hpp"

namespace paceline {
namespace {

struct Command {
  Remedy remedy;
  std::string device;  ///< On another, the same cases may fail for another cause.
  bool is_of_trace;
  std::set<std::string> selectors;
  std::set<std::string> suites;  ///< Selectors of all cases of their suites.
  std::size_t regressed;         ///< Of those cases, the ones whose results were kept.
};

}  // namespace

std::vector<Group> group_by_cause(const std::vector<const CaseResult*>& cases) {
  std::vector<Group> groups;
  std::map<std::tuple<Verdict, std::string, std::string>, std::size_t> places;
  for (const CaseResult* result : cases) {
    const bool may_share =
        !result->cause.empty() &&
        ((result->is_traced && result->name) || result->verdict == Verdict::regressed ||
         result->verdict == Verdict::incomparable || result->verdict == Verdict::faster);
    std::size_t place = groups.size();
    if (may_share)
      place = places
                  .try_emplace({result->verdict, result->cause,
                                result->is_traced ? result->suite + " " + result->device : ""},
                               place)
                  .first->second;
    if (place == groups.size()) groups.emplace_back();
    groups[place].push_back(result);
  }
  return groups;
}

Advice advice_for(const Group& cases, const Reader& reader) {
  constexpr std::size_t kMostNamed = 3;
  Advice advice;
  std::vector<Command> commands;
  std::size_t regressed = 0;
  for (const CaseResult* result : cases) {
    const bool has_failed = result->verdict == Verdict::regressed && !result->is_traced;
    regressed += has_failed ? 1 : 0;
    const std::string selector = selector_of(*result);
    std::set<std::string> joined;
    const bool are_results_kept = std::any_of(result->remedies.begin(), result->remedies.end(),
                                              [](auto& each) { return each.is_from_results; });
    for (const Remedy& remedy : result->remedies) {
      if (remedy.kind == RemedyKind::complete) {
        advice.commands.insert(remedy.before);
        continue;
      }
      joined.insert(advice_line(remedy, {selector}));
      if (are_results_kept && reader.place != Whereabouts::anywhere &&
          remedy.is_from_results != (reader.place == Whereabouts::elsewhere))
        continue;
      auto same = std::find_if(commands.begin(), commands.end(), [&](const Command& each) {
        return each.remedy.before == remedy.before && each.remedy.after == remedy.after &&
               each.device == result->device && each.is_of_trace == result->is_traced &&
               each.selectors.begin()->empty() == selector.empty();
      });
      if (same == commands.end())
        same = commands.insert(same, {remedy, result->device, result->is_traced, {}, {}, 0});
      same->selectors.insert(selector);
      same->suites.insert(" --case " + shell_word(result->suite + ".*"));
      same->regressed += has_failed && are_results_kept ? 1 : 0;
    }
    for (const std::string& line : result->advice) {
      if (joined.count(line) == 0) add_once(advice.lines, line);
    }
  }
  for (Command& command : commands) {
    const std::size_t named = command.selectors.size();
    if (named > kMostNamed && reader.has_whole_suites &&
        command.remedy.kind == RemedyKind::update) {
      command.selectors = command.suites;  // A plain update raises no limit.
    } else if (named > kMostNamed && reader.has_results && named == regressed &&
               command.regressed == regressed) {
      command.selectors = {" --regressed"};
    }
    const std::string line = advice_line(command.remedy, command.selectors);
    add_once(advice.lines, line);
    advice.commands.insert(line);
  }
  return advice;
}

}  // namespace paceline
