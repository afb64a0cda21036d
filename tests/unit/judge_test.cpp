#include "builders.hpp"

namespace paceline {
namespace {

class Judge : public testing::Test {
 protected:
  Checked on(const std::vector<double>& gpu_us, const Tweak& tweak = {}) {
    return check(seven(gpu_us, tweak), &entry, policy);
  }

  Case entry = recorded(seven({100}));
  Policy policy;
};

Tweak with_wall(double wall_us, double operations = 1, double launch_us = 5) {
  return [=](Measurement& each) {
    each.samples_us[Metric::wall] = {wall_us};
    each.gauges[kOperations] = operations;
    each.canaries_us[Canary::launch] = launch_us;
  };
}

TEST_F(Judge, OneProcessInsideTheBandPassesAndThreeBeyondItFail) {
  for (const auto& [time, verdict, processes] : {std::tuple{100.0, Verdict::pass, 1U},
                                                 {102.9, Verdict::pass, 1U},
                                                 {97.2, Verdict::pass, 1U},
                                                 {103.1, Verdict::regressed, 3U},
                                                 {96.9, Verdict::faster, 3U}}) {
    EXPECT_EQ(on({time}).verdict, verdict) << time;
    EXPECT_EQ(on({time}).processes_run, processes) << time;
  }
}

TEST_F(Judge, TwoSlowProcessesAreUnstableAndThreeARegression) {
  const Checked two = on({110, 110, 100, 100, 100, 100, 100});
  EXPECT_EQ(two.verdict, Verdict::pass);
  EXPECT_TRUE(two.unstable);
  EXPECT_EQ(on({110, 100, 100, 100, 100, 110, 110}).verdict, Verdict::regressed);
}

TEST_F(Judge, ANarrowExcessOverAWideReferenceNeedsAMajority) {
  entry = recorded(seven({97, 98, 99, 100, 101, 103, 104}));
  EXPECT_EQ(on({105, 105, 105, 100, 100, 100, 100}).verdict, Verdict::pass);
  EXPECT_EQ(on({105}).verdict, Verdict::regressed);
}

TEST_F(Judge, TheTestsToleranceWinsOverTheSuites) {
  policy.tolerance_percent = 1;
  EXPECT_EQ(on({102}).verdict, Verdict::regressed);
  EXPECT_EQ(on({108}, [](Measurement& each) { each.limits.tolerance_percent = 10; }).verdict,
            Verdict::pass);
}

TEST_F(Judge, AShortKernelHasAFloorAndIsListedAsGuardingLittle) {
  entry = recorded(seven({0.54}));
  const Checked result = on({0.67});
  EXPECT_EQ(result.verdict, Verdict::pass);
  EXPECT_EQ(result.smallest_slowdown_percent, 37.0);
  EXPECT_TRUE(result.too_noisy);
  EXPECT_EQ(on({2.5}, [](Measurement& each) { each.tick_us = 1; }).verdict, Verdict::pass);
}

TEST_F(Judge, BothModesPassAndWhatIsSlowerFails) {
  entry = recorded(seven({22'500, 25'500}));
  EXPECT_EQ(on({22'500}).verdict, Verdict::pass);
  EXPECT_EQ(on({25'500}).verdict, Verdict::pass);
  EXPECT_EQ(on({28'000}).verdict, Verdict::regressed);
}

TEST_F(Judge, ASlowdownThatLandsOnTheSlowModeIsCaught) {
  entry = recorded(seven({68, 68, 33, 33, 33, 33, 33}));
  EXPECT_EQ(on({136, 66, 66, 66, 66, 66, 66}).verdict, Verdict::regressed);
  EXPECT_EQ(on({136, 66, 33, 33, 33, 33, 33}).verdict, Verdict::pass);
}

TEST_F(Judge, SharedGpuIsInconclusiveNotRegressed) {
  EXPECT_EQ(on({170}, share_gpu).verdict, Verdict::inconclusive);
  EXPECT_HAS(on({170}, share_gpu).reason, "the GPU is shared");
  EXPECT_EQ(on({50}, share_gpu).verdict, Verdict::pass);
  EXPECT_HAS(on({100}, share_gpu).explanation(), "no slowdown could have failed");
}

TEST_F(Judge, ThrottlingIsInconclusiveUnlessSustained) {
  const auto throttled = [](Measurement& each) { each.sm_mhz = 1400; };
  EXPECT_EQ(on({200}, throttled).verdict, Verdict::inconclusive);
  const auto sustained = [&](Measurement& each) {
    throttled(each);
    each.best_sm_mhz = 1980;
    each.setup.sustained = true;
  };
  entry = recorded(seven({100}, sustained));
  EXPECT_EQ(on({110}, sustained).verdict, Verdict::regressed);
}

TEST_F(Judge, AFastClockDoesNotEndTheCheckOfASlowCase) {
  std::vector<Measurement> processes = seven({104});
  processes[0] = process(102, [](Measurement& each) { each.sm_mhz = 2025; });
  EXPECT_EQ(check(processes, &entry).verdict, Verdict::regressed);
}

TEST_F(Judge, AnUnfamiliarCardExcusesOnlyWhatItsCanariesCould) {
  EXPECT_EQ(on({110}, slow_kind).verdict, Verdict::inconclusive);
  EXPECT_HAS(on({110}, slow_kind).reason, "random +10.0%");
  EXPECT_EQ(on({120}, slow_kind).verdict, Verdict::regressed);
}

TEST_F(Judge, AFasterUnfamiliarCardSaysHowMuchCouldHide) {
  entry = recorded(seven({110}, slow_kind));
  EXPECT_EQ(on({105}).verdict, Verdict::pass);
  EXPECT_EQ(on({105}).smallest_slowdown_percent, 15.0);
  EXPECT_FALSE(on({105}).too_noisy);
  EXPECT_EQ(on({105}).card.at(0).cause, Cause::other_kind);
}

TEST_F(Judge, ACaseMayFeelAKindOfCardMoreThanItsCanaryDoes) {
  EXPECT_EQ(on({106}, [](Measurement& each) { each.canaries_us[Canary::read] = 88; }).verdict,
            Verdict::inconclusive);
}

TEST_F(Judge, ADoubtAboutTheKindOfCardIsClearedBeforeACaseFails) {
  std::vector<Measurement> processes =
      seven({106}, [](Measurement& each) { each.canaries_us[Canary::read] = 88; });
  for (std::size_t i = 0; i < 3; ++i) processes[i].canaries_us[Canary::read] = 87.5;
  EXPECT_EQ(check(processes, &entry).verdict, Verdict::inconclusive);
}

TEST_F(Judge, AnOutlierThatAnEarlierReleaseStoredSetsNoLimit) {
  entry.references[0].values[kGpu][6] = 200;
  entry.references[0].values[kOverhead][5] = 900;
  EXPECT_EQ(on({100}).smallest_slowdown_percent, 3);
  EXPECT_EQ(on({104}).verdict, Verdict::regressed);
  EXPECT_EQ(on({100}, with_wall(150)).verdict, Verdict::regressed);
  EXPECT_EQ(on({200, 100, 100, 100, 100, 100, 100}).verdict, Verdict::pass);
}

TEST_F(Judge, EachKindOfCardHasItsOwnNarrowBand) {
  entry = planned(seven({110}, slow_kind), &entry, accepting()).entry.value();
  EXPECT_EQ(on({110}, slow_kind).verdict, Verdict::pass);
  EXPECT_EQ(on({115}, slow_kind).verdict, Verdict::regressed);
  EXPECT_EQ(on({105}).verdict, Verdict::regressed);
}

TEST_F(Judge, APassSaysWhatTheWholeCallCouldHaveLost) {
  EXPECT_EQ(on({100}).smallest_wall_slowdown_percent, 16.7);
  entry = recorded(seven({30}, with_wall(4900)));
  EXPECT_EQ(on({30}, with_wall(4900)).smallest_wall_slowdown_percent, 99.4);
}

TEST_F(Judge, OverheadMayDoubleUnlessTheCountsRose) {
  EXPECT_EQ(on({100}, with_wall(139)).verdict, Verdict::pass);
  EXPECT_EQ(on({100}, with_wall(141)).verdict, Verdict::regressed);
  EXPECT_EQ(on({100}, with_wall(124, 2)).verdict, Verdict::pass);
  EXPECT_EQ(on({100}, with_wall(126, 2)).verdict, Verdict::regressed);
  EXPECT_EQ(on({100},
               [](Measurement& each) {
                 with_wall(127)(each);
                 each.limits.wall_tolerance_percent = 5;
               })
                .verdict,
            Verdict::regressed);
}

TEST_F(Judge, AFasterKernelThatExposesTheHostIsNoRegression) {
  EXPECT_EQ(on({50}, with_wall(120)).verdict, Verdict::faster);
}

TEST_F(Judge, ASlowKernelIsNotAlsoBlamedOnTheHost) {
  EXPECT_FALSE(contains(on({700}, with_wall(740)).explanation(), "host"));
}

TEST_F(Judge, ASlowHostDoesNotFailAShortKernel) {
  entry = recorded(seven({5}));
  EXPECT_EQ(on({5}, with_wall(70, 1, 12)).verdict, Verdict::inconclusive);
  EXPECT_EQ(on({5}, with_wall(1025, 1, 7)).verdict, Verdict::regressed);
  EXPECT_EQ(on({6}, with_wall(26, 1, 12)).verdict, Verdict::regressed);
}

TEST_F(Judge, AHostCaseHasTenPercentAndItsOwnCanary) {
  const auto host = [](double wall_us, double cpu_us) {
    return seven({1}, [=](Measurement& each) {
      each = unmeasured("Case", Status::measured, {}, "CPU");
      each.setup.timer = "host";
      each.samples_us[Metric::wall] = {wall_us};
      each.canaries_us[Canary::cpu] = cpu_us;
    });
  };
  entry = recorded(host(100, 20));
  EXPECT_EQ(check(host(109, 20), &entry).verdict, Verdict::pass);
  EXPECT_EQ(check(host(111, 20), &entry).verdict, Verdict::regressed);
  EXPECT_EQ(check(host(140, 28), &entry).verdict, Verdict::inconclusive);
  EXPECT_EQ(check(host(70, 14), &entry).verdict, Verdict::pass);
}

TEST_F(Judge, AnAddedHostCopyFails) {
  const Checked result =
      on({100}, [](Measurement& each) { each.samples_us[Metric::transfer] = {8}; });
  EXPECT_EQ(result.verdict, Verdict::regressed);
  EXPECT_EQ(result.findings.front().gauge, kTransfer);
}

TEST_F(Judge, AnotherSetupIsIncomparableAndSaysWhy) {
  const std::vector<std::pair<Tweak, const char*>> changes{
      {[](Measurement& each) {
         each.setup.timer = "events", each.timer_note = "a profiler holds CUPTI";
       },
       "cupti -> events (a profiler holds CUPTI)"},
      {[](Measurement& each) { each.setup.cache = "cold"; }, "cache warm -> cold"},
      {[](Measurement& each) { each.setup.bytes = 64; }, "declared bytes none -> 64"},
      {[](Measurement& each) { each.setup.build_type = "Debug"; }, "build type Release -> Debug"},
      {[](Measurement& each) { each.setup.sm_count = 114; }, "SM count 132 -> 114"},
      {[](Measurement& each) { each.samples_us[Metric::gpu].clear(); }, "the other has none"}};
  entry.setup.build_type = "Release";
  entry.setup.sm_count = 132;
  for (const auto& [change, reason] : changes) {
    EXPECT_EQ(on({50}, change).verdict, Verdict::incomparable);
    EXPECT_HAS(on({50}, change).reason, reason);
  }
}

TEST_F(Judge, AnotherToolkitIsComparedAndNamed) {
  entry.references[0].origin.software.toolkit = "12.8";
  const Checked result = on({107}, [](Measurement& each) { each.software.toolkit = "13.0"; });
  EXPECT_EQ(result.verdict, Verdict::regressed);
  EXPECT_HAS(result.explanation(), "CUDA toolkit 12.8 -> 13.0");
}

TEST_F(Judge, TheExplanationNamesWhatChanged) {
  EXPECT_HAS(on({120},
                [](Measurement& each) {
                  each.kernels[0].registers = 64, each.kernels[0].grid = {50, 2};
                })
                 .explanation(),
             "kernel   100 us -> 120 us (+20.0%)   registers 32 -> 64, grid 100 -> 50x2");
  const std::string swapped =
      on({120}, [](Measurement& each) { each.kernels[0].name = "_Z5otherIfEvv"; }).explanation();
  EXPECT_HAS(swapped, "other<float>   appeared");
  EXPECT_HAS(swapped, "kernel   vanished");
  entry.references[0].kernels[0].time_us = 200;
  EXPECT_HAS(on({200}).explanation(), "overlap was lost");
}

TEST_F(Judge, BudgetsNeedNoBaseline) {
  const auto verdict = [](const Tweak& tweak) {
    return check(seven({100}, tweak), nullptr).verdict;
  };
  EXPECT_EQ(verdict([](Measurement& each) { each.limits.budget_us = 99; }), Verdict::regressed);
  EXPECT_EQ(verdict([](Measurement& each) { each.limits.budget_us = 101; }), Verdict::new_case);
  EXPECT_EQ(verdict([](Measurement& each) {
              each.limits.at_most = {{1.1, "other", 90}};
            }),
            Verdict::regressed);
  EXPECT_EQ(verdict([](Measurement& each) {
              each.limits.at_most = {{1.1, "other", 91}};
            }),
            Verdict::new_case);
  EXPECT_EQ(
      verdict([](Measurement& each) { each.limits.max_launches = 3, each.gauges[kLaunches] = 4; }),
      Verdict::regressed);
  EXPECT_EQ(verdict([](Measurement& each) {
              each.limits.no_synchronization = true, each.gauges[kSynchronizations] = 1;
            }),
            Verdict::regressed);
}

TEST_F(Judge, ABudgetThatCouldNotBeCheckedDoesNotPass) {
  EXPECT_EQ(on({100}, [](Measurement& each) { each.limits.no_allocations = true; }).verdict,
            Verdict::inconclusive);
}

TEST_F(Judge, GivenFilesAreJudgedAsProcessesAreAndTooFewSaySo) {
  policy.sequence = Sequence::given;
  for (const auto& [times, verdict] : std::vector<std::pair<std::vector<double>, Verdict>>{
           {{110}, Verdict::regressed},
           {{110, 100}, Verdict::inconclusive},
           {{110, 100, 100}, Verdict::pass},
           {{1000, 100, 100}, Verdict::inconclusive},
           {{110, 110, 100, 100, 100, 100, 100}, Verdict::pass},
           {{1000, 100, 100, 100, 100, 100, 100}, Verdict::pass},
           {{1000, 1000, 100, 100, 100, 100, 100}, Verdict::inconclusive},
           {{110, 110, 110, 100, 100, 100, 100}, Verdict::regressed}}) {
    std::vector<Measurement> files = seven(times);
    files.resize(times.size());
    EXPECT_EQ(judged(files, &entry, policy).verdict, verdict) << testing::PrintToString(times);
  }
}

TEST(ExitCode, TheFirstOfTwoOneFourThreeWins) {
  const auto code = [](bool strict, const std::vector<Verdict>& verdicts) {
    Results results;
    results.strict = strict;
    for (const Verdict verdict : verdicts) results.cases.emplace_back().verdict = verdict;
    return exit_code_of(results);
  };
  EXPECT_EQ(code(true, {Verdict::regressed, Verdict::error}), 2);
  EXPECT_EQ(code(true, {Verdict::missing, Verdict::regressed}), 1);
  EXPECT_EQ(code(true, {Verdict::unavailable, Verdict::incomparable}), 4);
  EXPECT_EQ(code(true, {Verdict::pass, Verdict::inconclusive}), 3);
  EXPECT_EQ(code(false, {Verdict::missing, Verdict::faster}), 0);
  EXPECT_EQ(code(false, {Verdict::new_case, Verdict::skipped}), 77);
}

}  // namespace
}  // namespace paceline
