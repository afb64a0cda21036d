#include "report/lead.hpp"

#include <algorithm>

#include "base/statistics.hpp"

namespace paceline {
namespace {

constexpr double kLaunchAndWaitUs = 20;

bool is_mostly_hosts(double call_us, double device_us) {
  return call_us - device_us > std::max(call_us / 2, kLaunchAndWaitUs);
}

}  // namespace

std::optional<Lead> lead_of(const CaseResult& result) {
  if (const Excess* excess = deciding_excess(result)) return lead_of(*excess);
  if (const std::optional<Ratio>& ratio = result.ratio; ratio && ratio->limit) {
    return Lead{"paired " + std::string(name_of(ratio->metric)),
                Unit::microseconds,
                ratio->a_us * ratio->estimate,
                ratio->a_us,
                ratio->a_us / *ratio->limit,
                ratio->a_us * *ratio->limit};
  }
  if (result.comparisons.empty()) return std::nullopt;
  const Comparison lead = leading_comparison(result);
  const auto is_before = [&](const Comparison& each) { return each.metric < lead.metric; };
  const std::vector<Measurement>& processes = result.evidence.processes;
  const bool is_main = processes.empty() ? std::none_of(result.comparisons.begin(),
                                                        result.comparisons.end(), is_before)
                                         : lead.metric == main_metric(processes.front().samples_us);
  return Lead{std::string(is_main ? "" : name_of(lead.metric)),
              Unit::microseconds,
              lead.now_us,
              lead.baseline_us,
              lead.lower_us,
              lead.limit_us};
}

Lead lead_of(const Excess& excess) {
  return {label_of(excess), unit_of(excess), excess.now,
          excess.baseline,  excess.baseline, excess.limit};
}

std::optional<Lead> host_bound_lead(const Evidence& a, const Evidence& b) {
  if (!is_host_bound(a) && !is_host_bound(b)) return std::nullopt;
  return Lead{std::string(name_of(Metric::wall)), Unit::microseconds, wall_us(b), wall_us(a)};
}

bool is_host_bound(const Evidence& evidence) {
  std::vector<double> times_us;
  for (const Measurement& process : evidence.processes) {
    if (is_host_case(process.samples_us)) return false;
    times_us.push_back(busy_us(process));
  }
  return is_mostly_hosts(wall_us(evidence), median(std::move(times_us)));
}

double wall_us(const Evidence& evidence) {
  return median_us(all_of(evidence.processes), Metric::wall);
}

const Comparison* host_bound_wall(const CaseResult& result) {
  const Comparison* wall = nullptr;
  double device_us = 0;
  for (const Comparison& each : result.comparisons) {
    if (each.metric == Metric::wall) {
      wall = &each;
    } else {
      device_us += each.now_us;
    }
  }
  const bool has_both = wall != nullptr && result.comparisons.size() > 1;
  return has_both && is_mostly_hosts(wall->now_us, device_us) ? wall : nullptr;
}

const Excess* deciding_excess(const CaseResult& result) {
  if (result.excesses.empty()) return nullptr;
  const Excess& worst = result.excesses.front();
  const bool decides =
      result.comparisons.empty() || worst.verdict < result.comparisons.front().verdict;
  return decides ? &worst : nullptr;
}

Comparison leading_comparison(const CaseResult& result) {
  const Comparison* wall = host_bound_wall(result);
  if (wall == nullptr || result.comparisons.front().verdict != Verdict::pass)
    return result.comparisons.front();
  Comparison lead = *wall;
  if (const Number& percent = result.smallest_wall_slowdown_percent) {
    // On a slower host the gate moves with the cost of a launch, and the band's limit stands.
    const double gate_us = lead.baseline_us * (1 + *percent / 100);
    if (lead.now_us <= gate_us) lead.limit_us = std::min(lead.limit_us, gate_us);
  }
  return lead;
}

Number caught_percent(const CaseResult& result) {
  return host_bound_wall(result) != nullptr ? result.smallest_wall_slowdown_percent
                                            : result.smallest_slowdown_percent;
}

}  // namespace paceline
