#include "report/causes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "baseline/consent.hpp"
#include "judge/gauges.hpp"
#include "judge/limits.hpp"
#include "report/gauges.hpp"
#include "report/kernels.hpp"

namespace paceline {
namespace {

/// A pool that keeps all its memory has the largest 64-bit number for a threshold.
constexpr double kUnlimitedBytes = 1e18;

class Examination {
 public:
  Examination(const CaseResult& result, const Processes& processes, const Reference& reference)
      : result_(result),
        processes_(processes),
        reference_(reference),
        counts_(counts_of(processes)),
        traits_(traits_of(processes)) {
    if (!reference.kernels.empty()) {
      const std::vector<Kernel> kernels = kernels_of(processes);
      if (!kernels.empty()) kernels_ = pair_kernels(reference.kernels, kernels);
    }
  }

  Diagnosis run() {
    if (fails()) {
      examine_pool();
      examine_graph();
      examine_pinning();
      examine_copy_overlap();
    }
    const bool has_lost_trait = !found_.causes.empty();
    examine_kernels();
    const bool blames_kernels = !found_.causes.empty() && !has_lost_trait;
    examine_counts(blames_kernels);
    if (!has_lost_trait && !is_host_case(reference_.medians_us)) examine_whole_call();
    return std::move(found_);
  }

 private:
  void add(const std::string& cause, const std::string& numbers) {
    found_.causes.push_back(cause);
    found_.lines.push_back(cause + ": " + numbers);
  }

  Verdict verdict_on(Metric metric) const {
    for (const Comparison& each : result_.comparisons) {
      if (each.metric == metric) return each.verdict;
    }
    return Verdict::pass;
  }

  const Excess* excess_of(Gauge gauge) const {
    for (const Excess& each : result_.excesses) {
      if (each.gauge == gauge) return &each;
    }
    return nullptr;
  }

  bool is_slow() const {
    return result_.comparisons.front().verdict < Verdict::faster ||
           excess_of(Gauge::wall_in_launches) != nullptr;
  }

  bool fails() const { return is_slow() || result_.verdict < Verdict::faster; }

  /// The median before, and now. A comparison knows which mode and which processes count.
  std::pair<double, double> times_us(Metric metric) const {
    if (const Excess* call = excess_of(Gauge::wall_in_launches);
        call != nullptr && metric == Metric::wall && verdict_on(metric) != Verdict::regressed)
      return {call->baseline, call->now};
    for (const Comparison& each : result_.comparisons) {
      if (each.metric == metric) return {each.baseline_us, each.now_us};
    }
    return {median(reference_.medians_us[metric]), median_us(processes_, metric)};
  }

  double lost_us(Metric metric) const {
    const auto [before_us, now_us] = times_us(metric);
    return std::max(0.0, now_us - before_us);
  }

  /// Zero where either side does not say, since that proves nothing.
  static double rise(const Number& before, const Number& now) {
    return before && now ? *now - *before : 0;
  }
  double rise(Trait trait) const { return rise(reference_.traits[trait], traits_[trait]); }
  double rise(Count count) const { return rise(reference_.counts[count], counts_[count]); }

  double was(Trait trait) const { return reference_.traits[trait].value_or(0); }
  double is(Trait trait) const { return traits_[trait].value_or(0); }

  std::string change_of(Count count) const {
    return format_amount(reference_.counts[count].value_or(0), Unit::count) + " -> " +
           format_amount(counts_[count].value_or(0), Unit::count);
  }

  void examine_pool() {
    constexpr Trait kTrait = Trait::pool_threshold_bytes;
    if (rise(kTrait) >= 0) return;
    const double peak = gauges_of(processes_)[Gauge::peak_bytes].value_or(0);
    if (is(kTrait) >= peak) return;
    add("a memory pool's release threshold fell",
        fmt::format("{} -> {}, so the {} of a call go back to the driver each time",
                    was(kTrait) >= kUnlimitedBytes ? "unlimited" : format_bytes(was(kTrait)),
                    format_bytes(is(kTrait)), format_bytes(peak)));
  }

  bool has_lost_graph() const {
    return fails() && rise(Trait::graph_launches) < 0 && rise(Count::launch_calls) > 0;
  }

  void examine_graph() {
    if (has_lost_graph())
      add("a graph became single launches", "launch calls " + change_of(Count::launch_calls));
  }

  void examine_pinning() {
    constexpr Trait kTrait = Trait::pageable_bytes;
    if (rise(kTrait) <= 0) return;
    // A pageable copy that grew, or is new, was never pinned.
    const double more_copied = rise(reference_.gauges[Gauge::transfer_bytes],
                                    gauges_of(processes_)[Gauge::transfer_bytes]);
    if (rise(kTrait) <= more_copied) return;
    add("pinned memory became pageable",
        fmt::format("pageable copies {} -> {} in each call", format_bytes(was(kTrait)),
                    format_bytes(is(kTrait))));
  }

  void examine_copy_overlap() {
    constexpr Trait kTrait = Trait::copy_overlap_us;
    const double excess_us =
        std::max({lost_us(Metric::wall), lost_us(Metric::gpu), lost_us(Metric::transfer)});
    if (!is_slow() || -rise(kTrait) <= excess_us / 2) return;
    add("a copy and a kernel stopped overlapping",
        fmt::format("they ran side by side for {}, and now for {}", format_time(was(kTrait)),
                    format_time(is(kTrait))));
  }

  /// Returns whether kernels that ran side by side now run in turn.
  bool examine_kernel_overlap() {
    const auto [before_us, now_us] = times_us(Metric::gpu);
    double had_us = -before_us;
    double has_us = -now_us;
    for (const KernelPair& pair : kernels_) {
      had_us += pair.before ? pair.before->time_us : 0;
      has_us += pair.now ? pair.now->time_us : 0;
    }
    has_us = std::max(0.0, has_us);
    if (had_us - has_us < lost_us(Metric::gpu) / 2) return false;
    add("overlap was lost", fmt::format("kernels ran side by side for {}, and now for {}",
                                        format_time(had_us), format_time(has_us)));
    return true;
  }

  void examine_kernels() {
    if (kernels_.empty()) return;
    const Verdict gpu = verdict_on(Metric::gpu);
    if (gpu != Verdict::pass || rise(Count::launches) != 0 || rise(Count::operations) != 0) {
      for (std::string& line : describe_kernels(kernels_)) found_.lines.push_back(std::move(line));
    }
    // In its slow mode a kernel may take twice as long as the baseline's, with the same code.
    if (gpu >= Verdict::faster && modes_of(reference_, Figure::gpu).size() == 1)
      found_.notes = note_doubled_kernels(kernels_, processes_.front()->tick_us.value_or(0));
    if (gpu == Verdict::regressed && examine_kernel_overlap()) return;
    if (gpu != result_.verdict || (gpu != Verdict::regressed && gpu != Verdict::faster)) return;
    for (std::string& cause : blame_kernels(kernels_, gpu == Verdict::faster))
      found_.causes.push_back(std::move(cause));
  }

  /// Whether a count's change says nothing that another line does not.
  bool is_implied(Count count) const {
    if (count == Count::launch_calls && has_lost_graph()) return true;
    return (count == Count::operations || count == Count::launch_calls) &&
           rise(count) == rise(Count::launches);
  }

  void examine_counts(bool blames_kernels) {
    std::vector<std::string> changes;
    for (const Count count : changed_counts(processes_, reference_)) {
      if (is_implied(count)) continue;
      std::string name(name_of(count));
      std::replace(name.begin(), name.end(), '_', ' ');
      changes.push_back(name + " " + change_of(count));
      const bool is_blamed =
          (count == Count::launches && blames_kernels) ||
          (count == Count::operations && rise(Count::bytes_copied) > 0) ||
          (count == Count::bytes_copied && excess_of(Gauge::transfer_bytes) != nullptr);
      if (is_slow() && rise(count) > 0 && !is_blamed)
        found_.causes.push_back("more " + name + " in each call");
    }
    if (!changes.empty()) found_.lines.push_back("in each call: " + join(changes, ", "));
  }

  void examine_whole_call() {
    const Excess* call = excess_of(Gauge::wall_in_launches);
    const bool is_beyond_band = verdict_on(Metric::wall) == Verdict::regressed;
    const bool is_slower =
        is_beyond_band || (call != nullptr && call->verdict == Verdict::regressed);
    const double much_us = lost_us(Metric::wall) / 3;
    const double copies_us = lost_us(Metric::transfer);
    const double host_us = lost_us(Metric::wall) - lost_us(Metric::gpu) - copies_us;
    const bool is_unexplained = found_.causes.empty();
    if (verdict_on(Metric::transfer) == Verdict::regressed || (is_slower && copies_us > much_us)) {
      found_.lines.push_back("copies between host and device take " + format_time(copies_us) +
                             " longer");
      if (is_unexplained && excess_of(Gauge::transfer_bytes) == nullptr)
        found_.causes.emplace_back("copies between host and device are slower");
    }
    if (is_slower && host_us > (is_beyond_band ? 0 : much_us)) {
      found_.lines.push_back(format_time(host_us) +
                             " more is spent on the host, or waiting for it");
      if (is_unexplained || (host_us > much_us && verdict_on(Metric::gpu) == Verdict::regressed))
        found_.causes.emplace_back("more time is spent on the host");
    }
  }

  const CaseResult& result_;
  const Processes& processes_;
  const Reference& reference_;
  Counts counts_;
  Traits traits_;
  std::vector<KernelPair> kernels_;
  Diagnosis found_;
};

}  // namespace

Diagnosis diagnose(const CaseResult& result, const Processes& processes,
                   const Reference& reference) {
  return Examination(result, processes, reference).run();
}

}  // namespace paceline
