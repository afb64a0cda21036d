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
  if (const Finding* excess = deciding_excess(result)) return lead_of(*excess);
  if (const Finding* paired = paired_median(result); paired != nullptr && paired->ratio->limit) {
    const double a_us = paired->baseline;
    const double limit = *paired->ratio->limit;
    return Lead{"paired " + label_of(paired->gauge),
                Unit::microseconds,
                a_us * paired->ratio->estimate,
                a_us,
                a_us / limit,
                a_us * limit};
  }
  if (worst_median(result) == nullptr) return std::nullopt;
  const Finding lead = leading_median(result);
  const Metric metric = metric_of(lead.gauge);
  const auto is_before = [&](const Finding& each) {
    return each.is_median() && metric_of(each.gauge) < metric;
  };
  const std::vector<Measurement>& processes = result.evidence.processes;
  const bool is_main = processes.empty() ? result.worst(is_before) == nullptr
                                         : metric == main_metric(processes.front().samples_us);
  return Lead{is_main ? "" : label_of(lead.gauge),
              Unit::microseconds,
              *lead.now,
              lead.baseline,
              lead.lower,
              lead.limit};
}

Lead lead_of(const Finding& excess) {
  return {label_of(excess.gauge), unit_of(excess), excess.now.value_or(0),
          excess.baseline,        excess.baseline, excess.limit};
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

const Finding* worst_median(const CaseResult& result) {
  return result.worst(
      [](auto& each) { return each.is_median() && each.against == Against::baseline; });
}

const Finding* paired_median(const CaseResult& result) {
  return result.worst([](const Finding& each) { return each.ratio; });
}

const Finding* host_bound_wall(const CaseResult& result) {
  const Finding* wall = result.finding_on(kWall);
  Number device_us;
  for (const char* key : {kGpu, kTransfer}) {
    if (const Finding* time = result.finding_on(key))
      device_us = device_us.value_or(0) + time->now.value_or(0);
  }
  return wall != nullptr && device_us && is_mostly_hosts(wall->now.value_or(0), *device_us)
             ? wall
             : nullptr;
}

const Finding* deciding_excess(const CaseResult& result) {
  const Finding* excess = result.worst(&Finding::is_excess);
  const Finding* time = result.worst(&Finding::is_median);
  return excess != nullptr && (time == nullptr || excess->verdict < time->verdict) ? excess
                                                                                   : nullptr;
}

Finding leading_median(const CaseResult& result) {
  const Finding* wall = host_bound_wall(result);
  const Finding& worst = *worst_median(result);
  if (wall == nullptr || worst.verdict != Verdict::pass) return worst;
  Finding lead = *wall;
  if (const Number& percent = result.smallest_wall_slowdown_percent) {
    // On a slower host the gate moves with the cost of a launch, and the band's limit stands.
    const double gate_us = lead.baseline * (1 + *percent / 100);
    if (lead.now <= gate_us) lead.limit = std::min(lead.limit, gate_us);
  }
  return lead;
}

Number caught_percent(const CaseResult& result) {
  return host_bound_wall(result) != nullptr ? result.smallest_wall_slowdown_percent
                                            : result.smallest_slowdown_percent;
}

}  // namespace paceline
