#include "report/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "report/lead.hpp"

namespace paceline {
namespace {

std::string number(const Number& value) { return format_number(value.value_or(0), 1); }

std::string describe_card(const Results& results, const std::string& device,
                          const std::vector<const CaseResult*>& cases, const Effect& effect) {
  std::vector<double> percents;
  for (const CaseResult* result : cases) {
    const Number percent = caught_percent(*result);
    if (percent && result->verdict != Verdict::regressed) percents.push_back(*percent);
  }
  const std::string price =
      percents.empty() ? ""
                       : fmt::format(" In {}, a slowdown under about {:.0f}% cannot fail.",
                                     count_of(percents.size(), "case", "cases"), median(percents));
  if (effect.cause != Cause::other_kind)
    return fmt::format("On {}, {}.{} Use a card without the cap.", device, describe(effect), price);
  const Canaries& ratios = effect.canary_ratios;
  const auto knows_it = [&](const CaseResult& each) {
    return each.device == device && worst_median(each) != nullptr && each.card.empty();
  };
  const bool others_know_it = std::any_of(results.cases.begin(), results.cases.end(), knows_it);
  // Work on a sibling core, or in another virtual machine, looks just like a slower CPU.
  const bool is_cpu = ratios[Canary::cpu] || ratios[Canary::memory];
  return fmt::format(
      "{}: this is another kind of {} than {} know{} (canaries: {}).{} Run `paceline "
      "update` here, with unchanged code{}.",
      device, is_cpu ? "CPU" : "card", others_know_it ? "some of the baselines" : "the baselines",
      is_cpu ? ", or a busy one" : "", describe(ratios), price,
      is_cpu ? " and nothing else running" : "");
}

}  // namespace

std::string describe(const Canaries& ratios) {
  std::vector<std::string> parts;
  for (const Canary canary : every<Canary>()) {
    if (ratios[canary])
      parts.push_back(fmt::format("{} {}", name_of(canary), format_change(1, *ratios[canary])));
  }
  return join(parts, ", ");
}

std::string describe(const Effect& effect) {
  const std::string canaries = "(canaries: " + describe(effect.canary_ratios) + ")";
  switch (effect.cause) {
    case Cause::shared_gpu:
      return "the GPU is shared: another process held it for " +
             format_time(effect.seen.value_or(0));
    case Cause::clock_drop:
      return "the SM clock was down to " + number(effect.seen) + " MHz from " +
             number(effect.usual) + (effect.throttle.empty() ? "" : " (" + effect.throttle + ")");
    case Cause::throttled:
      return "the card was throttled (" + effect.throttle + ")";
    case Cause::busy_host:
      return "the CPU is shared: the test waited for a core " + number(effect.seen) +
             "% of the time";
    case Cause::neighbour:
      return "something else slowed the card " + canaries;
    case Cause::interrupted:
      return "another process, such as a display's, takes " + number(effect.seen) +
             "% of the GPU, and interrupts most calls of this length";
    case Cause::power_limit:
      return "the power limit is " + number(effect.seen) + " W, and was " + number(effect.usual) +
             " W for the baseline";
    case Cause::slow_clock:
      if (!effect.seen) return "the card computes more slowly than the baseline's " + canaries;
      return "the SM clock was " + number(effect.seen) + " MHz, and " + number(effect.usual) +
             " MHz for the baseline";
    case Cause::slow_host:
      return "the host is slower than the baseline's " + canaries;
    case Cause::other_kind:
      return "the baseline has not met this kind " + canaries;
    case Cause::unaccepted_kind:
      break;
  }
  return "this kind was added without --accept, and still has the limit of a faster one";
}

std::string describe(const std::vector<Effect>& effects) {
  std::vector<std::string> parts;
  parts.reserve(effects.size());
  for (const Effect& effect : effects) parts.push_back(describe(effect));
  return join(parts, ", and ");
}

std::vector<std::string> describe_cards(const Results& results) {
  std::map<std::pair<std::string, Cause>, std::pair<Effect, std::vector<const CaseResult*>>> found;
  for (const CaseResult& result : results.cases) {
    for (const Effect& effect : result.card) {
      auto& [first, cases] = found[{result.device, effect.cause}];
      if (cases.empty()) first = effect;
      cases.push_back(&result);
    }
  }
  std::vector<std::string> lines;
  lines.reserve(found.size());
  for (const auto& [key, each] : found)
    lines.push_back(describe_card(results, key.first, each.second, each.first));
  return lines;
}

}  // namespace paceline
