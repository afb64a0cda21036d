#include "report/groups.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "report/advice.hpp"

namespace paceline {
namespace {

struct Command {
  Remedy remedy;
  std::string device;  ///< On another, the same cases may fail for another cause.
  std::set<std::string> cases;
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

std::vector<std::string> advice_for(const Group& group) {
  std::vector<std::string> lines;
  std::vector<Command> commands;
  for (const CaseResult* result : group) {
    std::set<std::string> joined;
    for (const Remedy& remedy : result->remedies) {
      joined.insert(advice_line(remedy, {full_name(*result)}));
      auto same = std::find_if(commands.begin(), commands.end(), [&](const Command& each) {
        return each.remedy.before == remedy.before && each.remedy.after == remedy.after &&
               each.device == result->device;
      });
      if (same == commands.end()) same = commands.insert(same, {remedy, result->device, {}});
      same->cases.insert(full_name(*result));
    }
    for (const std::string& line : result->advice) {
      if (joined.count(line) == 0) add_once(lines, line);
    }
  }
  for (const Command& command : commands)
    add_once(lines, advice_line(command.remedy, command.cases));
  return lines;
}

}  // namespace paceline
