#include "report/causes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/limits.hpp"
#include "report/gauges.hpp"
#include "report/kernels.hpp"
#include "report/sites.hpp"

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
        values_(values_of(processes)),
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
      examine_early_launches();
    }
    const bool has_lost_trait = !found_.causes.empty();
    examine_kernels();
    const bool blames_kernels = !found_.causes.empty() && !has_lost_trait;
    examine_counts(blames_kernels);
    if (!has_lost_trait && !is_host_case(reference_.values) && has_times(reference_.values))
      examine_whole_call();
    return std::move(found_);
  }

 private:
  void add(const std::string& cause, const std::string& numbers) {
    found_.causes.push_back(cause);
    found_.lines.push_back(cause + ": " + numbers);
  }

  Verdict verdict_on(Metric metric) const {
    const Finding* time = result_.finding_on(key_of(metric));
    return time == nullptr ? Verdict::pass : time->verdict;
  }

  const Finding* excess_of(const char* key) const {
    const Finding* finding = result_.finding_on(key);
    return finding != nullptr && finding->is_excess() ? finding : nullptr;
  }

  const Finding* slower_call() const {
    return result_.worst(
        [](auto& each) { return each.is_excess() && is_of_whole_call(gauge_of(each.gauge)); });
  }

  bool is_slow() const {
    const Finding* time = result_.worst(&Finding::is_median);
    return (time != nullptr && time->verdict < Verdict::faster) || slower_call() != nullptr;
  }

  bool fails() const { return is_slow() || result_.verdict < Verdict::faster; }

  /// The median before, and now. A finding knows which mode and which processes count.
  std::pair<double, double> times_us(Metric metric) const {
    const Finding* time = result_.finding_on(key_of(metric));
    if (const Finding* call = slower_call();
        call != nullptr && metric == Metric::wall && verdict_on(metric) != Verdict::regressed)
      time = call;
    if (time != nullptr) return {time->baseline, time->now.value_or(0)};
    const Values& known = reference_.values;
    return {median(metric == Metric::wall ? wall_times_us(known) : known.of(key_of(metric))),
            median_us(processes_, metric)};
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
  double rise(std::string_view key) const {
    return rise(reference_.values.number(key), values_.number(key));
  }

  double was(Trait trait) const { return reference_.traits[trait].value_or(0); }
  double is(Trait trait) const { return traits_[trait].value_or(0); }

  std::string change_of(std::string_view key) const {
    return describe_move(key, reference_.values.number(key).value_or(0), values_.number(key));
  }

  void examine_pool() {
    constexpr Trait kTrait = Trait::pool_threshold_bytes;
    if (rise(kTrait) >= 0) return;
    const double peak = values_.number(kPeakBytes).value_or(0);
    if (is(kTrait) >= peak) return;
    add("a memory pool's release threshold fell",
        fmt::format("{} -> {}, so the {} of a call go back to the driver each time",
                    was(kTrait) >= kUnlimitedBytes ? "unlimited" : format_bytes(was(kTrait)),
                    format_bytes(is(kTrait)), format_bytes(peak)));
  }

  bool has_lost_graph() const {
    return fails() && rise(Trait::graph_launches) < 0 && rise(kLaunchCalls) > 0;
  }

  void examine_graph() {
    if (has_lost_graph()) add("a graph became single launches", change_of(kLaunchCalls));
  }

  void examine_pinning() {
    constexpr Trait kTrait = Trait::pageable_bytes;
    if (rise(kTrait) <= 0) return;
    // A pageable copy that grew, or is new, was never pinned.
    if (rise(kTrait) <= rise(kTransferBytes)) return;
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

  void examine_early_launches() {
    constexpr Trait kTrait = Trait::early_launches;
    if (!is_slow() || rise(kTrait) >= 0 || rise(kTrait) >= rise(kLaunches)) return;
    add("kernels lost their programmatic dependent launch",
        fmt::format("{} started early in each call, and now {}", format_number(was(kTrait), 1),
                    format_number(is(kTrait), 1)));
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
    const auto is_of_kernel = [](auto& each) { return each.is_excess() && kernel_of(each.gauge); };
    if (gpu != Verdict::pass || rise(kLaunches) != 0 || rise(kOperations) != 0 ||
        result_.worst(is_of_kernel) != nullptr) {
      for (std::string& line : describe_kernels(kernels_)) found_.lines.push_back(std::move(line));
    }
    if (gpu == Verdict::regressed && examine_kernel_overlap()) return;
    if (gpu != result_.verdict || (gpu != Verdict::regressed && gpu != Verdict::faster)) return;
    for (std::string& cause : blame_kernels(kernels_, gpu == Verdict::faster))
      found_.causes.push_back(std::move(cause));
  }

  /// Whether a count's change says nothing that another line does not.
  bool is_implied(const std::string& count) const {
    if (count == kLaunchCalls && has_lost_graph()) return true;
    return (count == kOperations || count == kLaunchCalls) && rise(count) == rise(kLaunches);
  }

  /// Whether no process has the count that the reference has.
  bool has_changed(const std::string& count) const {
    const Number known = reference_.values.number(count);
    const auto is_above = [&](const Measurement* each) { return each->gauges.of(count) > known; };
    return rise(count) < 0 ||
           (rise(count) > 0 && std::all_of(processes_.begin(), processes_.end(), is_above));
  }

  void examine_counts(bool blames_kernels) {
    std::vector<std::string> changes;
    for (const std::string& count : values_.keys()) {
      if (gauge_of(count).rule != Rule::hint || !has_changed(count) || is_implied(count)) continue;
      changes.push_back(change_of(count));
      const bool is_blamed = (count == kLaunches && blames_kernels) ||
                             (count == kOperations && rise(kBytesCopied) > 0) ||
                             (count == kSynchronizations && excess_of(kWaits) != nullptr) ||
                             (count == kBytesCopied && excess_of(kTransferBytes) != nullptr);
      if (is_slow() && rise(count) > 0 && !is_blamed)
        found_.causes.push_back("more " + noun_of(count) + " in each call");
    }
    if (!changes.empty()) found_.lines.push_back("in each call: " + join(changes, ", "));
    for (const auto& [count, size] :
         {std::pair{kAllocations, kPeakBytes}, {kBytesCopied, kTransferBytes}}) {
      if (!fails() || rise(count) <= 0 || excess_of(size) != nullptr) continue;
      const std::string sites =
          describe_sites(count, reference_.sites, all_of(result_.evidence.processes));
      if (!sites.empty()) found_.lines.push_back("more " + noun_of(count) + ", from " + sites);
    }
  }

  void examine_whole_call() {
    const Finding* call = slower_call();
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
      if (is_unexplained && excess_of(kTransferBytes) == nullptr)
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
  Values values_;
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
