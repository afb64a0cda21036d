#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json/document.hpp"
#include "model/baseline.hpp"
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
  pass,
  skipped
};
constexpr std::array<std::string_view, 10> names(Verdict /*tag*/) {
  return {"error",        "regressed",   "missing", "incomparable", "new",
          "inconclusive", "unavailable", "faster",  "pass",         "skipped"};
}

namespace exit_code {
constexpr int kPassed = 0;
constexpr int kRegressed = 1;
constexpr int kError = 2;
constexpr int kUnfitMachine = 3;
constexpr int kNoBaseline = 4;
constexpr int kSkipped = 77;
}  // namespace exit_code

/// One metric of a case beside its band.
struct Comparison {
  Metric metric = Metric::gpu;
  Verdict verdict = Verdict::pass;
  double now_us = 0;
  double baseline_us = 0;
  double lower_us = 0;
  double limit_us = 0;
  double slow_processes = 0;
};

/// How many times as long build B takes as build A.
struct Ratio {
  Metric metric = Metric::gpu;
  double a_us = 0;
  double b_us = 0;
  double estimate = 1;
  double low = 1;
  double high = 1;
  double pairs = 0;
};

/// All that is known about one case on one device.
struct CaseResult {
  std::string suite;
  std::string name;
  std::string device;
  Verdict verdict = Verdict::error;
  bool unstable = false;
  std::string reason;                ///< One sentence; empty where the comparisons say it all.
  std::vector<std::string> details;  ///< The explanation, a line each.
  std::vector<std::string> advice;   ///< What to do next, a line each.

  Number time_us;                       ///< The main metric, over the processes.
  std::vector<Comparison> comparisons;  ///< The one that decided the verdict comes first.
  Number smallest_slowdown_percent;     ///< The least that would have failed.
  bool too_noisy = false;
  std::optional<Ratio> ratio;  ///< From `compare`, in place of comparisons.

  std::string variant;
  std::string baseline_file;
  std::optional<Reference> reference;
  std::vector<Measurement> processes;
};

/// What a run found. It is the content of `summary.json` and of each file in a results folder.
struct Results {
  bool strict = false;
  bool whole_run = false;  ///< All of a build's results, and not one entry's.
  std::string commit;
  std::vector<CaseResult> cases;
};

struct Outcome {
  Verdict verdict = Verdict::skipped;
  int exit_code = exit_code::kSkipped;
};

/// `<suite>.<case>`, or the suite alone for a fault of the whole suite.
std::string full_name(const std::string& suite, const std::string& name);
inline std::string full_name(const CaseResult& result) {
  return full_name(result.suite, result.name);
}

/// Whether the case was held against a baseline or failed a budget.
bool is_gated(Verdict verdict);

int exit_code_of(Verdict verdict, bool strict);

/// The verdict and exit code of all the cases. A strict whole run that compared nothing fails.
Outcome outcome_of(const Results& results);

/// Whether to write each case's processes and reference, which `update --from` and reports need.
enum class Detail { verdicts, everything };

std::string to_text(const Results& results, Detail detail);
Results read_results(const json::Node& root);

}  // namespace paceline
