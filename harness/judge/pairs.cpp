#include "judge/pairs.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "judge/code.hpp"
#include "judge/gauges.hpp"

namespace paceline {
namespace {

constexpr double kNoTimeUs = 1e-3;

/// One metric of a pair: the two times, and how many times as long the machine may have made each.
struct Pair {
  double a_us;
  double b_us;
  double a_slowdown;
  double b_slowdown;
};

/// What the pairs of one case are judged by.
struct Terms {
  const Measurement& process;  ///< One of B's, for what its test states.
  PairPolicy policy;
  bool is_same_code;
  bool does_more;
};

/// The least change of a metric that is a difference, as a share of A's time.
double least_difference(Metric metric, const Measurement& process, double a_us,
                        const Number& percent) {
  const auto share_or = [&](double usual) { return percent ? *percent / 100 : usual; };
  if (is_host_case(process.samples_us)) return share_or(kPairedHostShare);
  if (metric == Metric::gpu)
    return std::max(share_or(kPairedGpuShare), gpu_floor_us(process) / 2 / a_us);
  return std::max({kPairedWallTolerance.share, kPairedWallTolerance.floor / a_us, share_or(0)});
}

double usual_gpu_share(const Measurement& process, double a_us) {
  return std::max(gauge_of(kGpu).tolerance.share, gpu_floor_us(process) / a_us);
}

/// The least that fails a gate. It is never more than a baseline would allow, or else a reference
/// build would let through what the baseline caught.
double least_failure(Metric metric, const Terms& terms, double a_us) {
  const Measurement& process = terms.process;
  const Number percent = tolerance_percent_of(process, terms.policy.tolerance_percent);
  const double least = least_difference(metric, process, a_us, percent);
  if (metric == Metric::gpu && percent) return least;
  if (metric != Metric::wall || is_host_case(process.samples_us) ||
      process.limits.wall_tolerance_percent) {
    const Tolerance tolerance = tolerance_for(metric, process, percent);
    return std::max(tolerance.share, tolerance.floor / a_us);
  }
  const double rise_us =
      overhead_rise_us(a_us - busy_us(process), wall_drift_us(process, percent), terms.does_more);
  return std::min(least, rise_us / a_us);
}

/// The verdict on some pairs, with the finding's numbers; nothing if they are too few.
std::optional<Verdict> judge_ratio(const std::vector<Pair>& pairs, const Terms& terms,
                                   Finding& finding) {
  const auto plain = [](const Pair& pair) { return pair.b_us / std::max(pair.a_us, kNoTimeUs); };
  const auto interval = median_interval(values_of(pairs, plain));
  if (!interval) return std::nullopt;
  const Metric metric = metric_of(finding.gauge);
  finding.baseline = median_of(pairs, &Pair::a_us);
  finding.now = median_of(pairs, &Pair::b_us);
  RatioInterval& ratio = finding.ratio.emplace();
  ratio.estimate = median_of(pairs, plain);
  std::tie(ratio.low, ratio.high) = *interval;
  ratio.pairs = static_cast<double>(pairs.size());
  const double lowest =
      median_of(pairs, [&](const Pair& pair) { return plain(pair) / pair.b_slowdown; });
  const double highest =
      median_of(pairs, [&](const Pair& pair) { return plain(pair) * pair.a_slowdown; });

  // A change must be as large as the tolerance, whatever the machine did, and surely over half of
  // it.
  const double a_us = std::max(finding.baseline, kNoTimeUs);
  const double least =
      terms.policy.question == Question::gate
          ? least_failure(metric, terms, a_us)
          : least_difference(metric, terms.process, a_us, terms.policy.tolerance_percent);
  ratio.limit = 1 + least;
  if (lowest > 1 + least && ratio.low > 1 + least / 2) return Verdict::regressed;
  if (highest < 1 - least && ratio.high < 1 - least / 2) return Verdict::faster;
  if (highest <= 1 + least && ratio.high < 1 + 2 * least) return Verdict::pass;
  // The same code has less to prove: a short kernel's time scatters by more than the least change,
  // and a clock that wanders could hide as much.
  const bool is_level =
      ratio.estimate <= 1 + least && ratio.high < 1 + 2 * usual_gpu_share(terms.process, a_us);
  const bool is_vouched = terms.is_same_code && metric == Metric::gpu && is_level;
  return is_vouched ? Verdict::pass : Verdict::inconclusive;
}

/// Takes the metric's verdict into the result, if it is the worst so far.
Decision judge_metric(Metric metric, const std::vector<Measurement>& a,
                      const std::vector<Measurement>& b, const Terms& terms, CaseResult& result) {
  std::vector<Pair> all;
  std::vector<Pair> undisturbed;
  Finding finding{key_of(metric)};
  finding.against = Against::other_build;
  const auto slowdown = [&](const Measurement& process, const Measurement& other) {
    const Machine machine = assess(process, expectation_from(other, process));
    Band band =
        plain_band(metric, process, std::max(median(process.samples_us[metric]), kNoTimeUs));
    if (metric == Metric::wall) band.host_part_us -= std::min(band.limit_us, busy_us(process));
    const double factor = excusable_us(band, machine.slowdown) / band.limit_us;
    if (factor > 1) finding.excuses = excuses_for(band, machine);
    return factor;
  };
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    const Pair pair{median(a[i].samples_us[metric]), median(b[i].samples_us[metric]),
                    slowdown(a[i], b[i]), slowdown(b[i], a[i])};
    if (pair.a_us + pair.b_us == 0) continue;
    all.push_back({pair.a_us, pair.b_us, 1, 1});
    if (std::isfinite(pair.a_slowdown * pair.b_slowdown)) undisturbed.push_back(pair);
  }
  if (2 * all.size() < std::min(a.size(), b.size()) || all.empty()) return {};

  std::optional<Verdict> verdict = judge_ratio(undisturbed, terms, finding);
  // As in a check, a busy host does not stop a case whose other times are level in spite of it.
  if (!verdict && metric != main_metric(a.front().samples_us) &&
      judge_ratio(all, terms, finding) == Verdict::pass)
    verdict = Verdict::pass;
  if (!verdict) finding.ratio.reset();
  finding.verdict = verdict.value_or(Verdict::inconclusive);
  if (result.findings.empty() || finding.verdict < result.findings.front().verdict)
    result.findings = {finding};
  return {finding.verdict, finding.verdict != Verdict::inconclusive};
}

/// Holds B's gauges against those of A's undisturbed processes, as if they were a baseline.
Decision judge_gauges_by(const std::vector<Measurement>& a, const std::vector<Measurement>& b,
                         const PairPolicy& policy, CaseResult& result) {
  Processes quiet;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (!assess(a[i], expectation_from(b[std::min(i, b.size() - 1)], a[i])).is_disturbed())
      quiet.push_back(&a[i]);
  }
  if (quiet.empty()) quiet = all_of(a);  // Disturbed times only widen the limits.
  Reference reference;
  reference.values = values_of(quiet);
  reference.kernels = kernels_of(quiet);
  reference.canaries_us = canaries_of_moments(quiet);
  std::vector<Machine> machines;
  for (std::size_t i = 0; i < b.size(); ++i)
    machines.push_back(assess(b[i], expectation_from(a[std::min(i, a.size() - 1)], b[i])));
  const Number& percent = policy.tolerance_percent;
  const Decision decision = judge_gauges(
      b, machines, reference, limits(reference),
      {percent, Sequence::confirming, percent.value_or(0) / 100, policy.is_strict}, result);
  for (Finding& finding : result.findings) finding.against = Against::other_build;
  return decision;
}

/// The verdict if the two sides cannot be compared at all.
std::optional<Verdict> judge_absence(const Evidence& a, const Evidence& b) {
  const auto status_of = [](const Evidence& side) {
    if (side.absence) return side.absence->status;
    return side.processes.empty() ? Status::skipped : Status::measured;
  };
  const Status worst = std::max(status_of(a), status_of(b));
  if (worst == Status::measured) return std::nullopt;
  if (worst != Status::skipped)
    return worst == Status::error ? Verdict::error : Verdict::unavailable;
  if (status_of(a) == Status::measured) return Verdict::missing;
  return status_of(b) == Status::measured ? Verdict::new_case : Verdict::skipped;
}

}  // namespace

std::optional<std::pair<double, double>> median_interval(std::vector<double> values) {
  const std::size_t count = values.size();
  // The number of values under the true median is binomial. Leave out what its tail allows.
  double chance = std::pow(0.5, static_cast<double>(count));
  double tail = chance;
  if (tail > kIntervalTail) return std::nullopt;
  std::size_t left_out = 0;
  while (true) {
    chance *= static_cast<double>(count - left_out) / static_cast<double>(left_out + 1);
    if ((tail += chance) > kIntervalTail) break;
    ++left_out;
  }
  std::sort(values.begin(), values.end());
  return std::pair(values[left_out], values[count - 1 - left_out]);
}

CaseResult judge_pairs(const Evidence& a, const Evidence& b, const PairPolicy& policy) {
  CaseResult result;
  result.sweep = sweep_of(b.processes.empty() && !b.absence ? a : b);
  if (const std::optional<Verdict> verdict = judge_absence(a, b)) {
    result.verdict = *verdict;
    return result;
  }
  for (const auto& [one, other] : {std::pair{&a, &b}, {&b, &a}}) {
    Setup setup = setup_of(all_of(one->processes));
    if (policy.question == Question::difference) setup.build_type.clear();
    auto found =
        find_mismatch(setup, values_of({&one->processes.front()}), other->processes.front());
    if (found && one == &b && found->is_of_gauges()) continue;  // B may add a counter.
    if (!found) continue;
    result.mismatch = std::move(found);
    result.verdict = Verdict::incomparable;
    // A second pair shows whether the values only print otherwise in each process.
    result.settled = result.mismatch->aspects.front() != Aspect::sweep || a.processes.size() > 1;
    if (!result.mismatch->is_of_gauges()) return result;
  }
  const Processes earlier = all_of(a.processes);
  const Processes later = all_of(b.processes);
  result.change = {compare_code(fingerprint_of(earlier), later),
                   work_ratio(work_of(earlier), work_of(later))};
  const Terms terms{b.processes.front(), policy, result.change.code == Sameness::same,
                    has_risen_count(levels_of(values_of(earlier), {}), b.processes.front())};
  Decision worst;
  for (const Metric metric : every<Metric>())
    worst = worse_of(worst, judge_metric(metric, a.processes, b.processes, terms, result));
  worst = worse_of(worst, a.processes.size() < kProcesses
                              ? Decision{Verdict::pass, false}
                              : judge_gauges_by(a.processes, b.processes, policy, result));
  worst = with_dropped_gauges(worst, result);
  result.verdict = worst.verdict;
  result.settled = worst.settled || a.processes.size() >= kMostPairs;
  return result;
}

}  // namespace paceline
