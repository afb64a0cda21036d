#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json/document.hpp"
#include "model/baseline.hpp"
#include "model/machine.hpp"
#include "model/measurement.hpp"

namespace paceline {

/// Ordered as they decide a run: the first that any case has is the run's verdict.
enum class Verdict {
  error,
  regressed,
  missing,
  incomparable,
  new_case,
  inconclusive,
  unavailable,
  faster,
  changed,  ///< A traced test does other work, and no cost of the library's is known to have risen.
  pass,
  skipped
};
constexpr std::array<std::string_view, 11> names(Verdict /*tag*/) {
  return {"error",       "regressed", "missing", "incomparable", "new",    "inconclusive",
          "unavailable", "faster",    "changed", "pass",         "skipped"};
}

namespace exit_code {
constexpr int kPassed = 0;
constexpr int kRegressed = 1;
constexpr int kError = 2;
constexpr int kUnfitMachine = 3;
constexpr int kNoBaseline = 4;
constexpr int kSkipped = 77;
}  // namespace exit_code

enum class Sameness { unknown, same, changed };
constexpr std::array<std::string_view, 3> names(Sameness /*tag*/) {
  return {"unknown", "same", "changed"};
}

/// What fingerprints and work counters say of a case, against a reference.
struct CodeChange {
  Sameness code = Sameness::unknown;
  Number work_ratio;  ///< The least that the work which sets its pace has been multiplied by.
};

/// Evidence by which a `gpu` time counts otherwise than the clock alone would have it.
enum class Proof {
  none,
  same_code,        ///< Beyond the band, and passes: the machine explains it.
  beyond_the_card,  ///< The same code, yet slower than the machine explains.
  more_work,        ///< The kind of card could explain it, but the work does.
  hidden_work,      ///< Inside the band, with more work that a faster kind could hide.
  head_start,       ///< Inside the band on a card so fast that it could hide other code.
  overlap,          ///< Of one kernel's time: other work ran beside it, so it says nothing.
  moved             ///< Of one kernel's time: it is beyond its band, and others have won as much.
};

/// What a gauge was held against.
enum class Against { baseline, budget, other_build };

/// How many times as long build B takes as build A.
struct RatioInterval {
  double estimate = 1;
  double low = 1;
  double high = 1;
  double pairs = 0;
  Number limit;  ///< The least that fails.
};

/// One gauge beside its limit. The numbers of a tail are means, and those of `wall_in_launches` are
/// wall times, with the baseline's as it would be on this host.
struct Finding {
  std::string gauge;
  Verdict verdict = Verdict::pass;  ///< `skipped` if it was not judged, and the run may pass.
  Number now{};                     ///< Empty if nothing measured it.
  double baseline = 0;
  double limit = 0;
  Against against = Against::baseline;
  double lower = 0;  ///< Under this, a median is faster.
  double slow_processes = 0;
  std::vector<Effect> excuses{};  ///< What the machine did to a process that it excused.
  bool kind_explains = false;     ///< The kind of card alone could have made it this slow.
  Proof proof = Proof::none;
  std::optional<RatioInterval> ratio{};  ///< From enough pairs.
  std::optional<AtMost> at_most{};       ///< The budget, if that is another case's time.

  /// Whether it is of a median time, by a baseline or another build.
  bool is_median() const {
    return against != Against::budget && gauge_of(gauge).rule == Rule::band;
  }

  /// Whether it is of any other gauge, and beyond its limit.
  bool is_excess() const {
    return against != Against::budget && !is_median() && now && verdict < Verdict::faster;
  }
};

enum class Aspect {
  sweep,
  timer,
  cache,
  sampling,
  bytes,
  flops,
  build_type,
  sm_count,
  statistic,
  optimized,
  metrics,
  gauges  ///< The test ignores a gauge, or no longer asks for it.
};

/// Why the times of a process cannot be held against others.
struct Mismatch {
  std::vector<Aspect> aspects;
  Setup known;
  Setup now;
  std::string timer_note;
  std::vector<std::string> dropped;  ///< The keys of those gauges.
  TestLimits stated;
  bool is_by_edit =
      true;  ///< Else it is the machine's or this build's, and no update is called for.

  /// Whether all that the two have in common can be compared.
  bool is_of_gauges() const { return aspects == std::vector{Aspect::gauges}; }
};

enum class RemedyKind {
  update,    ///< It raises no limit.
  accept,    ///< An update with a reason.
  complete,  ///< It names its cases itself, as a rename does.
};
constexpr std::array<std::string_view, 3> names(RemedyKind /*tag*/) {
  return {"update", "accept", "complete"};
}

/// A line of advice that holds a command: its text on either side of the `--case` options. The
/// command starts after the first colon.
struct Remedy {
  RemedyKind kind = RemedyKind::update;
  std::string before;
  std::string after;
  bool is_from_results = false;  ///< It needs a copy of the results, and not this machine.
  bool is_inferred =
      false;  ///< From the words of older results, which are written back as they were.
};

/// All that is known about one case on one device. The run gives the first part, the judge the
/// second, and the report the sentences.
struct CaseResult {
  std::string suite;
  std::optional<std::string> name;  ///< Empty for a fault of the whole command.
  std::string device;
  std::string variant;
  Evidence evidence;
  std::string baseline_file;
  std::optional<Reference> reference;
  bool has_precedent = false;  ///< It has no baseline, and `reference` is what it is held to.
  std::string moved_from;      ///< The name that its baseline is stored under, if that is another.
  /// The reasons and renames that its baselines held. Results of 0.2.0 do not say.
  std::optional<std::vector<std::string>> seen;

  Sweep sweep;                ///< Its own; for a missing case, its baseline's.
  bool is_sweep_new = false;  ///< Its baseline does not hold all of that.
  Verdict verdict = Verdict::error;
  bool is_by_edit = false;  ///< An edit has left it `missing` or `incomparable`.
  bool is_traced = false;
  bool is_optional = false;  ///< It was not judged, and that fails no run, however strict.
  std::string culprit;       ///< Of a traced test that failed: the functions whose cost rose.
  bool settled = true;       ///< Another process would not change the verdict.
  bool unstable = false;
  Number time_us;                 ///< The main metric, over the processes.
  std::optional<KindMatch> kind;  ///< Present if the case has a baseline, and times.
  std::vector<Effect> card;       ///< How the card differs from the baseline's.
  bool has_head_start = false;    ///< The GPU may have been faster than the baseline's.
  CodeChange change;
  std::vector<Finding> findings;  ///< The worst first, and of equals the first that was added.
  bool is_paired = false;         ///< A reference build gave the verdict.
  std::optional<Mismatch> mismatch;
  std::vector<std::size_t> witnesses;     ///< The processes that the verdict rests on.
  Number smallest_slowdown_percent;       ///< The least that would have failed, of the main metric.
  Number smallest_wall_slowdown_percent;  ///< The same of a GPU case's whole call.
  bool too_noisy = false;
  Number kernel_count;                        ///< How many kernels of a kernel check it stands for.
  std::shared_ptr<const UsageTable> kernels;  ///< What a kernel check read, for an architecture.

  std::string reason;                ///< One sentence; empty where the findings say it all.
  std::vector<std::string> details;  ///< The explanation, a line each.
  std::vector<std::string> advice;   ///< What to do next, a line each.
  std::vector<Remedy> remedies;      ///< The commands of the advice, for a group to join.
  std::vector<std::string> notes;    ///< Those details that a run's summary gives even of a pass.
  std::vector<std::string> ungated;  ///< The gauges that the run has and its baseline lacks.
  std::string cause;  ///< Without numbers: cases that one edit has changed have the same.

  void add(Finding finding);

  /// The worst of the findings that `is_wanted`; null if there is none.
  template <class IsWanted>
  const Finding* worst(IsWanted is_wanted) const {
    const auto found = std::find_if(findings.begin(), findings.end(), [&](const Finding& each) {
      return std::invoke(is_wanted, each);
    });
    return found == findings.end() ? nullptr : &*found;
  }

  /// A gauge's, by a baseline or another build.
  const Finding* finding_on(std::string_view gauge) const;
};

/// What a run found. It is the content of `summary.json` and of each file in a results folder.
struct Results {
  bool strict = false;
  std::string against;     ///< The revision whose baselines judged it, if not the present ones.
  bool whole_run = false;  ///< All of a build's results, and not one entry's.
  std::string commit;
  Number tolerance_percent;  ///< The suite's, in one entry's results.
  std::vector<CaseResult> cases;
};

/// `<suite>.<case>`, or the suite alone for a fault of the whole command.
inline std::string full_name(const CaseResult& result) {
  return result.name ? full_name(result.suite, *result.name) : result.suite;
}

/// The same with the values of its sweep, for a reader.
inline std::string shown_name(const CaseResult& result) {
  return with_sweep(full_name(result), result.sweep);
}

/// The processes that the verdict rests on.
Processes witnesses_of(const CaseResult& result);

/// What a case's baseline says of it, whatever its budgets say.
Verdict verdict_by_baseline(const CaseResult& result);

/// Whether the case was held against a baseline or failed a budget.
bool is_gated(Verdict verdict);

/// The same, but for a traced test whose cost rose with a change of its own source.
inline bool was_compared(const CaseResult& result) {
  return is_gated(result.verdict) && !(result.verdict == Verdict::changed && result.is_optional);
}

/// A guard of a release is strict for the cases that the release had.
int exit_code_of(const CaseResult& result, const Results& run);

/// The verdict that decides the exit code.
Verdict verdict_of(const Results& results);

/// A strict whole run that compared nothing fails.
int exit_code_of(const Results& results);

/// The same for a CTest entry, which is Passed only if all its cases were judged.
int exit_code_of_entry(const Results& results);

/// Whether to write each case's processes and reference, which `update --from` and reports need.
enum class Detail { verdicts, everything };

std::string to_text(const Results& results, Detail detail);
Results read_results(const json::Node& root);

}  // namespace paceline
