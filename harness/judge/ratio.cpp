#include "judge/ratio.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/machine.hpp"
#include "judge/reference.hpp"

namespace paceline {
namespace {

struct Pairs {
  Processes a;
  Processes b;
  std::string obstacle;
};

struct Reading {
  Ratio ratio;
  Decision decision;
};

Pairs undisturbed_pairs(const std::vector<Measurement>& a, const std::vector<Measurement>& b) {
  Pairs pairs;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    std::string obstacle = disturbance(a[i], b[i].sm_mhz);
    if (obstacle.empty()) obstacle = disturbance(b[i], a[i].sm_mhz);
    if (obstacle.empty()) {
      pairs.a.push_back(&a[i]);
      pairs.b.push_back(&b[i]);
    } else {
      pairs.obstacle = obstacle;
    }
  }
  return pairs;
}

/// The least change of a metric that counts, as a share of A's time.
double least_change(Metric metric, const Measurement& process, double a_us,
                    const Number& tolerance_percent) {
  if (is_host_time(process.samples_us, metric)) return tolerance_percent.value_or(5) / 100;
  if (metric != Metric::gpu) return std::max({0.25, 5 / a_us, tolerance_percent.value_or(0) / 100});
  // On one card only the timer's ticks set a floor, and half the usual one clears them.
  return std::max(tolerance_percent.value_or(0.5) / 100, gpu_floor_us(process) / 2 / a_us);
}

std::optional<Reading> read_metric(Metric metric, const Pairs& pairs,
                                   const Number& tolerance_percent) {
  constexpr double kNoTimeUs = 1e-3;
  std::vector<double> a_us;
  std::vector<double> b_us;
  std::vector<double> ratios;
  for (std::size_t i = 0; i < pairs.a.size(); ++i) {
    a_us.push_back(median(pairs.a[i]->samples_us[metric]));
    b_us.push_back(median(pairs.b[i]->samples_us[metric]));
    ratios.push_back(b_us.back() / std::max(a_us.back(), kNoTimeUs));
  }
  const auto interval = median_interval(ratios);
  if (!interval || median(a_us) + median(b_us) == 0) return std::nullopt;
  const Ratio ratio{metric,
                    median(a_us),
                    median(b_us),
                    median(ratios),
                    interval->first,
                    interval->second,
                    static_cast<double>(ratios.size())};

  // A change must be as large as the tolerance, and surely larger than half of it.
  const double least =
      least_change(metric, *pairs.a.front(), std::max(ratio.a_us, kNoTimeUs), tolerance_percent);
  if (ratio.estimate > 1 + least && ratio.low > 1 + least / 2)
    return Reading{ratio, {Verdict::regressed}};
  if (ratio.estimate < 1 - least && ratio.high < 1 - least / 2)
    return Reading{ratio, {Verdict::faster}};
  const bool surely_within = ratio.high < 1 + 2 * least && ratio.estimate <= 1 + least;
  return Reading{ratio, {surely_within ? Verdict::pass : Verdict::inconclusive, surely_within}};
}

/// Fills in the verdict if the two sides cannot be compared at all.
bool judge_absence(const std::vector<Measurement>& a, const std::vector<Measurement>& b,
                   CaseResult& result) {
  for (const auto& [side, name] : {std::pair{&a, "in A: "}, {&b, "in B: "}}) {
    if (side->empty() || side->back().status < Status::unavailable) continue;
    result.verdict = side->back().status == Status::error ? Verdict::error : Verdict::unavailable;
    result.reason = name + side->back().reason;
    return true;
  }
  const auto was_measured = [](const auto& side) {
    return !side.empty() && side.back().status == Status::measured;
  };
  if (!was_measured(a) || !was_measured(b)) {
    result.verdict = was_measured(a) ? Verdict::missing
                                     : (was_measured(b) ? Verdict::new_case : Verdict::skipped);
    result.reason = was_measured(a)
                        ? "only A measured it"
                        : (was_measured(b) ? "only B measured it" : "neither build measured it");
    return true;
  }
  Setup setup = a.front().setup;
  setup.build_type.clear();  // Comparing two types of build is a fair question.
  result.reason = setup_difference(setup, b.front());
  if (a.front().unoptimized) result.reason = "A is not optimized";
  if (result.reason.empty() &&
      main_metric(a.front().samples_us) != main_metric(b.front().samples_us))
    result.reason = "they have other metrics";
  if (result.reason.empty()) return false;
  result.verdict = Verdict::incomparable;
  result.reason = "A and B were not measured alike: " + result.reason;
  return true;
}

}  // namespace

std::optional<std::pair<double, double>> median_interval(std::vector<double> values) {
  const std::size_t count = values.size();
  // The number of values under the true median is binomial. Leave out what its tail allows.
  double chance = std::pow(0.5, static_cast<double>(count));
  double tail = chance;
  if (tail > 0.005) return std::nullopt;
  std::size_t left_out = 0;
  while (true) {
    chance *= static_cast<double>(count - left_out) / static_cast<double>(left_out + 1);
    if ((tail += chance) > 0.005) break;
    ++left_out;
  }
  std::sort(values.begin(), values.end());
  return std::pair(values[left_out], values[count - 1 - left_out]);
}

Judgement judge_pairs(const std::vector<Measurement>& a, const std::vector<Measurement>& b,
                      const Number& tolerance_percent) {
  Judgement judgement;
  CaseResult& result = judgement.result;
  result.name = (a.empty() ? b : a).front().name;
  result.device = (a.empty() ? b : a).front().device.name;
  if (judge_absence(a, b, result)) return judgement;

  const Pairs pairs = undisturbed_pairs(a, b);
  std::optional<Reading> worst;
  for (const Metric metric : every<Metric>()) {
    const std::optional<Reading> reading = read_metric(metric, pairs, tolerance_percent);
    if (reading && (!worst || reading->decision.verdict < worst->decision.verdict)) worst = reading;
  }
  judgement.settled = a.size() >= kMostPairs || (worst && worst->decision.settled);
  result.verdict = worst ? worst->decision.verdict : Verdict::inconclusive;
  if (!worst) {
    result.reason = "too few undisturbed pairs: " + pairs.obstacle;
    return judgement;
  }
  const Ratio& ratio = result.ratio.emplace(worst->ratio);
  result.reason = std::string(name_of(ratio.metric)) + " " + format_time(ratio.a_us) + " -> " +
                  format_time(ratio.b_us);
  if (ratio.a_us > 0) {
    result.reason += " (" + format_change(1, ratio.estimate) + ", between " +
                     format_change(1, ratio.low) + " and " + format_change(1, ratio.high) + ")";
  }
  if (result.verdict == Verdict::inconclusive)
    result.reason += ", too noisy for the tolerance. Raise --tolerance";
  result.details =
      explain_change(pairs.b, make_reference(pairs.a, {}, {}),
                     {{ratio.metric, result.verdict, ratio.b_us, ratio.a_us, 0, 0, 0}});
  return judgement;
}

}  // namespace paceline
