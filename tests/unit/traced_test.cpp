#include <random>

#include "baseline/log.hpp"
#include "builders.hpp"
#include "import/project.hpp"
#include "judge/trace.hpp"
#include "judge/trace_times.hpp"
#include "model/trace_log.hpp"

namespace paceline {
namespace {

/// Two equal runs of a test, which launches each kernel once.
std::vector<Measurement> traced_runs(const std::map<std::string, double>& kernels_us,
                                     const std::map<std::string, double>& counts = {},
                                     const std::string& source = "a") {
  Measurement run = unmeasured("Test", Status::measured, {}, "Test GPU");
  run.setup.timer = kTraceTimer;
  for (const char* key : kTraceCounts) run.gauges[key] = 0;
  run.gauges[kKernelLaunches] = static_cast<double>(kernels_us.size());
  for (const auto& [key, count] : counts) run.gauges[key] = count;
  for (const auto& [name, time_us] : kernels_us) {
    run.kernels.push_back({name, 1, time_us, {1}, {32}, {}, {}, {}, {}});
    run.traced.kernels += name;
    run.gauges[kBusyUs] = run.gauges[kBusyUs].value_or(0) + time_us;
  }
  run.traced.test = source;
  return {run, run};
}

CaseResult trace_judged(const std::vector<Measurement>& runs, const Case* entry,
                        const SuiteTimes* times = nullptr) {
  const Evidence evidence{runs, {}};
  Policy policy;
  policy.suite_times = times;
  CaseResult result = judge(evidence, entry, {}, policy);
  result.evidence = evidence;
  if (entry != nullptr) result.reference = entry->references.front();
  return result;
}

std::optional<Case> trace_updated(const std::vector<Measurement>& runs, const Case* entry,
                                  const Consent& consent = {}) {
  return plan_update(trace_judged(runs, entry), entry, {}, {{}, consent, {}}).entry;
}

/// The verdict on the first of some tests, each of which had one kernel of 100 us.
Verdict first_of_suite(const std::vector<std::pair<std::string, double>>& kernels_us) {
  std::vector<Case> entries;
  SuiteTimes times;
  for (const auto& [name, time_us] : kernels_us) {
    entries.push_back(trace_updated(traced_runs({{name, 100}}), nullptr).value());
    times.add(entries.back(), traced_runs({{name, time_us}}), {});
  }
  times.finish();
  return trace_judged(traced_runs({kernels_us.front()}), entries.data(), &times).verdict;
}

TEST(TracedTimes, AKernelIsJudgedOverTheSuite) {
  EXPECT_EQ(first_of_suite({{"a", 120}, {"a", 120}, {"a", 120}}), Verdict::regressed);
  EXPECT_EQ(first_of_suite({{"a", 140}, {"a", 100}, {"a", 100}}), Verdict::pass);
  std::vector<std::pair<std::string, double>> many(50, {"a", 100});
  many.front().second = 210;
  EXPECT_EQ(first_of_suite(many), Verdict::regressed);
}

TEST(TracedTimes, ASlowerCardIsInconclusiveAndHidesNoFarSlowerKernel) {
  std::vector<std::pair<std::string, double>> all{
      {"a", 130}, {"b", 130}, {"c", 130}, {"d", 130}, {"e", 130}};
  EXPECT_EQ(first_of_suite(all), Verdict::inconclusive);
  all.front().second = 160;
  EXPECT_EQ(first_of_suite(all), Verdict::regressed);
}

TEST(TracedTimes, TimeThatMovedOrWasSharedFailsNothing) {
  const Case entry = trace_updated(traced_runs({{"a", 100}, {"b", 100}}), nullptr).value();
  EXPECT_EQ(trace_judged(traced_runs({{"a", 150}, {"b", 50}}), &entry).verdict, Verdict::pass);
  EXPECT_EQ(trace_judged(traced_runs({{"a", 205}}), &entry).verdict, Verdict::changed);
  std::vector<Measurement> runs = traced_runs({{"a", 150}, {"b", 100}});
  EXPECT_EQ(trace_judged(runs, &entry).verdict, Verdict::regressed);
  EXPECT_EQ(trace_judged({runs.front()}, &entry).verdict, Verdict::inconclusive);
  for (Measurement& run : runs) run.traced.is_untimed = true;
  EXPECT_EQ(trace_judged(runs, &entry).verdict, Verdict::pass);
}

TEST(TracedTimes, APlainUpdateTakesAClearGainAndNoNoise) {
  const Case entry = trace_updated(traced_runs({{"a", 100}, {"b", 100}}), nullptr).value();
  EXPECT_FALSE(trace_updated(traced_runs({{"a", 95}, {"b", 100}}), &entry));
  const Case next = trace_updated(traced_runs({{"a", 50}, {"b", 105}}), &entry).value();
  EXPECT_EQ(next.references.front().values.number("kernel:a"), 50);
  EXPECT_EQ(next.references.front().values.number("kernel:b"), 100);
}

TEST(TracedTimes, AnUpdateWithoutTimesLetsNoOtherKernelOutOfTheGate) {
  const Case entry = trace_updated(traced_runs({{"a", 100}}), nullptr).value();
  std::vector<Measurement> shared = traced_runs({{"b", 300}});
  for (Measurement& run : shared) run.traced.is_untimed = true;
  const Case next = trace_updated(shared, &entry).value_or(entry);
  EXPECT_EQ(trace_judged(traced_runs({{"b", 300}}), &next).verdict, Verdict::regressed);
}

TEST(TracedFiles, ThoseOfTestsAreKnownByAWord) {
  for (const char* path : {"tests/a.py", "pkg/test_a.py", "a_test.cu", "src/SortTests.cpp",
                           "conftest.py", "lib/libtest_utils.so", "unit-tests/a.hpp"})
    EXPECT_TRUE(is_test_path(path)) << path;
  for (const char* path : {"latest/a.py", "attestation.cu", "src/contest.py", "libfastest.so"})
    EXPECT_FALSE(is_test_path(path)) << path;
}

TEST(TracedFiles, ALibrarysFileMayBeNamedLikeATest) {
  const os::TemporaryFolder folder;
  const Project project(folder.path(), {}, {}, folder.path());
  const auto owns = [&](const char* path, const char* text) {
    os::write_file(folder.path() / path, text);
    return project.owns_file(os::resolved(folder.path() / path));
  };
  EXPECT_TRUE(owns("src/hit_test.cu", "bool in_domain() { LIB_REQUIRE(true); }"));
  EXPECT_TRUE(owns("stats/t_test.py", "def t_test(a, b): ..."));
  EXPECT_FALSE(owns("src/hit_test.cu", "TEST(Hit, Misses) {}"));
  EXPECT_FALSE(owns("stats/t_test.py", "def test_it(): ..."));
  for (const char* path :
       {"tests/hit_test.cu", "src/test_utils.hpp", "conftest.py", "libhit_test.so"})
    EXPECT_FALSE(owns(path, "")) << path;
}

class TraceProperty : public testing::TestWithParam<unsigned> {
 protected:
  double below(unsigned most) { return static_cast<double>(random_() % most); }

  std::vector<Measurement> any_runs() {
    std::map<std::string, double> kernels_us;
    for (const char* name : {"a", "b", "c"}) {
      if (below(4) > 0) kernels_us[name] = 90 + below(30);
    }
    return traced_runs(kernels_us,
                       {{kFills, below(3)},
                        {kCopies, below(2)},
                        {kWaits, below(8) == 0},
                        {kPeakBytes, 1e8 + 4e6 * below(6)}},
                       below(12) == 0 ? "b" : "a");
  }

  std::mt19937 random_{GetParam()};
};

TEST_P(TraceProperty, NoPlainUpdateRaisesACostOfATestThatIsTheSame) {
  for (int trial = 0; trial < 40; ++trial) {
    Case entry = trace_updated(any_runs(), nullptr).value();
    for (int step = 0; step < 12; ++step) {
      const std::vector<Measurement> runs = any_runs();
      const std::optional<Case> next = trace_updated(runs, &entry);
      if (!next) continue;
      const Reference& was = entry.references.front();
      const Reference& is = next->references.front();
      EXPECT_TRUE(unexplained_rises(entry, *next, is, 0).empty());
      EXPECT_GE(trace_judged(runs, &*next).verdict, Verdict::changed);
      if (was.traced.test == is.traced.test) {
        EXPECT_LE(operations_of(is.values), operations_of(was.values));
        for (const char* key : {kWaits, kPeakBytes, kBusyUs}) {
          if (was.values.has(key)) {
            EXPECT_LE(is.values.number(key).value_or(1e30), was.values.number(key)) << key;
          }
        }
      }
      entry = *next;
    }
  }
}

TEST_P(TraceProperty, WhatWasRecordedSurvivesItsFileAndFailsOneMoreWait) {
  for (int trial = 0; trial < 40; ++trial) {
    std::vector<Measurement> runs = any_runs();
    runs.back().gauges[kFills] = below(3);
    Baseline baseline;
    const Case& made = baseline.cases["Test"] = trace_updated(runs, nullptr).value();
    const Case entry = parse_baseline(to_text(baseline), "s.json").cases.at("Test");
    EXPECT_EQ(entry.references.front().values, made.references.front().values);
    EXPECT_EQ(trace_judged(runs, &entry).verdict, Verdict::pass);
    for (Measurement& run : runs) {
      run.gauges[kWaits] = run.gauges[kWaits].value_or(0) + 1;
    }
    EXPECT_EQ(trace_judged(runs, &entry).verdict, Verdict::regressed);
  }
}

TEST_P(TraceProperty, ALogThatIsCutAnywhereHasNoHalfTest) {
  trace_log::Chunk begun;
  begun.names = {"waits"};
  begun.begun = {7};
  trace_log::Chunk done;
  done.done.emplace_back().work.assign(3, {0, 0, 1, 1, 5, 0, 0, 0, {2, 3}, {32}});
  const std::string text = trace_log::to_line(begun) + trace_log::to_line(done);
  EXPECT_EQ(trace_log::parse(text, "log").done.at(0).work.at(2).grid, (std::vector<double>{2, 3}));
  for (int trial = 0; trial < 40; ++trial)
    EXPECT_TRUE(trace_log::parse(text.substr(0, random_() % text.size()), "log").done.empty());
}

INSTANTIATE_TEST_SUITE_P(Seeds, TraceProperty, testing::Range(1U, 5U));

}  // namespace
}  // namespace paceline
