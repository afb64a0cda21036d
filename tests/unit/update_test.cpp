#include <cmath>

#include "builders.hpp"
#include "report/updates.hpp"

namespace paceline {
namespace {

class Updating : public testing::Test {
 protected:
  Change on(const std::vector<Measurement>& processes) {
    last = planned(processes, &entry, rules);
    if (last.entry) entry = *last.entry;
    return last.change;
  }
  Verdict verdict_on(const std::vector<Measurement>& processes) const {
    return judged(processes, &entry).verdict;
  }
  void accept_slow_kind() {
    entry = planned(seven({110}, slow_kind), &entry, accepting()).entry.value();
  }
  double stored(const char* gauge, std::size_t kind = 0) const {
    return entry.references.at(kind).values.of(gauge).at(0);
  }

  Case entry = recorded(seven({100}));
  UpdateRules rules;
  Update last;
};

Tweak with_wall_of(double wall_us) {
  return [=](Measurement& each) { each.samples_us[Metric::wall] = {wall_us}; };
}

TEST_F(Updating, NoiseChangesNothing) {
  EXPECT_EQ(
      on(seven({101, 99, 102}, [](Measurement& each) { each.canaries_us[Canary::read] = 87.4; })),
      Change::unchanged);
  EXPECT_FALSE(last.entry);
}

TEST_F(Updating, ASlowdownNeedsAReasonAndDropsOtherKinds) {
  accept_slow_kind();
  EXPECT_EQ(on(seven({105})), Change::refused);
  EXPECT_EQ(entry.references.size(), 2U);
  rules.consent.reason = "bounds checks";
  EXPECT_EQ(on(seven({105})), Change::accepted);
  EXPECT_EQ(entry.references.size(), 1U);
  EXPECT_EQ(stored(kGpu), 105);
  EXPECT_EQ(entry.log.at(1).reason, "bounds checks");
}

TEST_F(Updating, ASlowerKindNeedsAReasonAndLeavesTheOthers) {
  EXPECT_EQ(on(seven({110}, slow_kind)), Change::refused);
  rules.consent.reason = "why";
  EXPECT_EQ(on(seven({125}, slow_kind)), Change::accepted);
  EXPECT_EQ(verdict_on(seven({125}, slow_kind)), Verdict::pass);
  EXPECT_EQ(verdict_on(seven({104})), Verdict::regressed);
}

TEST_F(Updating, AKindInsideTheBandKeepsTheLimitUntilAReasonLiftsIt) {
  EXPECT_EQ(on(seven({102}, slow_kind)), Change::new_kind);
  EXPECT_EQ(verdict_on(seven({102.9}, slow_kind)), Verdict::pass);
  EXPECT_EQ(verdict_on(seven({104}, slow_kind)), Verdict::inconclusive);
  EXPECT_EQ(verdict_on(seven({106}, slow_kind)), Verdict::regressed);
  EXPECT_EQ(on(seven({104}, slow_kind)), Change::refused);
  rules.consent.reason = "why";
  EXPECT_EQ(on(seven({104}, slow_kind)), Change::accepted);
  EXPECT_EQ(entry.references.size(), 2U);
}

TEST_F(Updating, AKindThatPassesByASlowerOneIsLeft) {
  accept_slow_kind();
  EXPECT_EQ(on(seven({110}, [](Measurement& each) { each.canaries_us[Canary::random] = 71; })),
            Change::left);
  EXPECT_EQ(entry.references.size(), 2U);
}

TEST_F(Updating, ANewKindIsNotAddedIfItRegressed) {
  EXPECT_EQ(on(seven({125}, slow_kind)), Change::refused);
}

TEST_F(Updating, CanariesFarTooSlowMakeNoKind) {
  EXPECT_EQ(on(seven({150}, [](Measurement& each) { each.canaries_us[Canary::read] = 150; })),
            Change::disturbed);
}

TEST_F(Updating, AGainOnTheGpuRaisesNoLimitOfTheHost) {
  EXPECT_EQ(on(seven({50}, with_wall_of(125))), Change::left);
  EXPECT_EQ(on(seven({50}, with_wall_of(75))), Change::faster);
  EXPECT_EQ(std::pair(stored(kGpu), stored(kOverhead)), std::pair(50.0, 20.0));
  EXPECT_EQ(verdict_on(seven({52}, with_wall_of(75))), Verdict::regressed);
  EXPECT_EQ(verdict_on(seven({50}, with_wall_of(89))), Verdict::pass);
  EXPECT_EQ(verdict_on(seven({50}, with_wall_of(91))), Verdict::regressed);
}

TEST_F(Updating, AGainComesWithItsClockAndHost) {
  EXPECT_EQ(on(seven({80},
                     [](Measurement& each) {
                       each.canaries_us[Canary::launch] = 2, each.sm_mhz = 2000;
                     })),
            Change::faster);
  EXPECT_EQ(entry.references[0].canaries_us[Canary::launch][0], 2);
  EXPECT_EQ(stored(kClock), 2000);
}

/// Updates, each on a card whose clock is 2% above the last one's.
class RisingClocks : public Updating {
 protected:
  Change step(double gpu_us, double overhead_us = 20) {
    sm_mhz = std::round(1.02 * sm_mhz);
    versions.push_back(entry);
    const Change change = on(seven({gpu_us}, [&](Measurement& each) {
      each.sm_mhz = sm_mhz;
      each.samples_us[Metric::wall] = {gpu_us + overhead_us};
    }));
    for (const Case& each : versions) EXPECT_TRUE(is_explained(each, entry)) << sm_mhz;
    return change;
  }

  double sm_mhz = 1980;
  std::vector<Case> versions;
};

TEST_F(RisingClocks, GainsAddUpToNoRise) {
  for (const double gpu_us : {90, 80, 70}) EXPECT_EQ(step(gpu_us), Change::faster);
  entry.references[0].values[kClock] = {2220};  // At 1980 MHz, nothing could fail.
  EXPECT_FALSE(is_explained(versions.front(), entry));
  entry = versions.front();
  entry.references[0].values[kClock] = {2100};
  EXPECT_FALSE(is_explained(versions.front(), entry));
}

TEST_F(RisingClocks, ReasonsAndGainsAddUpToNoRise) {
  for (const double gpu_us : {90, 120, 140, 110, 160}) {
    rules = gpu_us > stored(kGpu) ? accepting() : UpdateRules();
    EXPECT_EQ(step(gpu_us), rules.consent.reason ? Change::accepted : Change::faster);
  }
}

TEST_F(RisingClocks, ANewKindsProofHoldsItsClock) {
  const auto on_kind = [&](double gpu_us, double clock_mhz, const Tweak& kind) {
    return on(seven({gpu_us}, [&](Measurement& each) {
      each.fingerprint = {{1, 2, 3}};
      each.sm_mhz = clock_mhz;
      if (kind) kind(each);
    }));
  };
  on_kind(100, 1980, {});
  const Case first = entry;
  EXPECT_EQ(on_kind(90, 2030, {}), Change::faster);
  EXPECT_EQ(on_kind(94, 2080, slow_kind), Change::new_kind);
  EXPECT_TRUE(is_explained(first, entry));
}

TEST_F(RisingClocks, GainsOfTheHostExcuseNoSlowerGpu) {
  entry = recorded(seven({100}, with_wall_of(1000)));
  for (const double overhead_us : {400, 150, 40}) step(100, overhead_us);
  EXPECT_EQ(stored(kOverhead), 40);
  EXPECT_EQ(verdict_on(seven({105})), Verdict::regressed);
}

TEST_F(Updating, AGainLeavesTheOtherKinds) {
  accept_slow_kind();
  EXPECT_EQ(on(seven({50})), Change::faster);
  EXPECT_EQ(verdict_on(seven({110}, slow_kind)), Verdict::pass);
  EXPECT_EQ(verdict_on(seven({114}, slow_kind)), Verdict::regressed);
}

TEST_F(Updating, AFasterKindIsAddedBesideTheKnownOne) {
  EXPECT_EQ(on(seven({80}, [](Measurement& each) { each.canaries_us[Canary::random] = 60; })),
            Change::new_kind);
  EXPECT_EQ(stored(kGpu), 100);
}

TEST_F(Updating, AGainDoesNotRaiseTheSlowMode) {
  entry = recorded(seven({100, 200}));
  EXPECT_EQ(on(seven({90, 205})), Change::left);
  EXPECT_EQ(verdict_on(seven({207, 90})), Verdict::regressed);
  EXPECT_EQ(on(seven({90, 199})), Change::faster);
}

TEST_F(Updating, FewerThanThreeProcessesRecordNoTime) {
  rules.policy.sequence = Sequence::given;
  EXPECT_EQ(on({process(90)}), Change::unconfirmed);
  EXPECT_EQ(planned({process(90), process(90)}, nullptr, rules).change, Change::unconfirmed);
}

TEST_F(Updating, OneReasonRecordsEveryKindOfAFleetInEitherOrder) {
  const Case before = entry;
  rules.consent.reason = "slower now";
  for (const bool known_kind_first : {true, false}) {
    entry = before;
    if (known_kind_first) on(seven({120}));
    on(seven({145}, slow_kind));
    if (!known_kind_first) on(seven({120}));
    EXPECT_EQ(std::pair(stored(kGpu, 0), stored(kGpu, 1)), std::pair(120.0, 145.0));
  }
}

TEST_F(Updating, AWallTimeThatCameLaterIsAdded) {
  entry.references[0].values.erase(kOverhead);
  EXPECT_EQ(on(seven({100})), Change::recounted);
  EXPECT_EQ(stored(kOverhead), 20);
}

TEST_F(Updating, ASlowHostIsNoNewKind) {
  const auto host = [](double wall_us, double memory_us) {
    return seven({1}, [=](Measurement& each) {
      each.samples_us.values = {{{}, {}, {wall_us}}};
      each.canaries_us[Canary::memory] = memory_us;
    });
  };
  entry = recorded(host(100, 50));
  EXPECT_EQ(on(host(190, 70)), Change::disturbed);
}

TEST_F(Updating, ACountFallsByItselfAndRisesWithAReason) {
  const auto with_count = [](double count) {
    return seven({100.5}, [=](Measurement& each) { each.gauges[kOperations] = count; });
  };
  EXPECT_EQ(on(with_count(3)), Change::left);
  EXPECT_EQ(last.held, Groups{kOperations});
  entry = planned(with_count(3), &entry, accepting()).entry.value();
  EXPECT_EQ(entry.log.at(0).values.keys(), std::vector<std::string>{kOperations});
  EXPECT_EQ(on(with_count(2)), Change::recounted);
  EXPECT_EQ(std::pair(stored(kOperations), stored(kGpu)), std::pair(2.0, 100.0));
}

TEST_F(Updating, AGainIsNoCoverForACountThatRose) {
  EXPECT_EQ(on(seven({50}, [](Measurement& each) { each.gauges[kOperations] = 2; })),
            Change::faster);
  EXPECT_EQ(last.held, Groups{kOperations});
  EXPECT_EQ(std::pair(stored(kOperations), stored(kGpu)), std::pair(1.0, 50.0));
}

TEST_F(Updating, AReasonForPruningAcceptsNoSlowdown) {
  rules = accepting();
  rules.consent.prune = true;
  EXPECT_EQ(on(seven({300})), Change::refused);
}

TEST_F(Updating, StaleResultsRecordOnlyASlowdownWithItsReason) {
  rules.is_stale = true;
  EXPECT_EQ(on(seven({80})), Change::refused);
  rules.consent.reason = "why";
  EXPECT_EQ(on(seven({80})), Change::refused);
  EXPECT_EQ(on(seven({120})), Change::accepted);
}

TEST_F(Updating, ALoneOutlierIsMeasuredAgainAndKeptOnlyIfAnotherLayoutShowsIt) {
  std::vector<Measurement> processes = seven({100, 100, 100, 100, 100, 100, 200});
  EXPECT_TRUE(needs_more_to_record(processes));
  const std::vector<Measurement> again = processes;
  processes.insert(processes.end(), again.begin(), again.end());
  EXPECT_FALSE(needs_more_to_record(processes));
  EXPECT_EQ(recorded(processes).references[0].values.of(kGpu), std::vector<double>(12, 100));
  processes[8] = process(200);
  entry = recorded(processes);
  EXPECT_EQ(verdict_on(seven({200, 100})), Verdict::pass);
}

TEST_F(Updating, AGrossOutlierAmongFewFilesSetsNoLimit) {
  rules.policy.sequence = Sequence::given;
  entry = planned({process(100), process(100), process(1000)}, nullptr, rules).entry.value();
  EXPECT_EQ(verdict_on(seven({104})), Verdict::regressed);
}

TEST_F(Updating, AGainOnAFasterCpuStillExcusesTheSlowerOne) {
  const auto host = [](double wall_us, double cpu_us) {
    return seven({1}, [=](Measurement& each) {
      each.samples_us.values = {{{}, {}, {wall_us}}};
      each.canaries_us = {};
      each.canaries_us[Canary::cpu] = cpu_us;
    });
  };
  entry = recorded(host(100, 50));
  EXPECT_EQ(on(host(70.4, 44)), Change::faster);
  EXPECT_EQ(verdict_on(host(80, 50)), Verdict::inconclusive);
}

TEST_F(Updating, RefreshAndPruneNeedAReason) {
  rules.consent.refresh = rules.consent.prune = true;
  const std::vector<Measurement> gone{unmeasured("Case", Status::skipped, "deleted")};
  EXPECT_EQ(on(seven({102})), Change::refused);
  EXPECT_EQ(on(gone), Change::refused);
  rules.consent.reason = "CUDA 13";
  EXPECT_EQ(on(seven({102})), Change::accepted);
  EXPECT_EQ(stored(kGpu), 102);
  EXPECT_EQ(on(gone), Change::pruned);
}

TEST_F(Updating, DisturbedProcessesAreNeverRecorded) {
  EXPECT_EQ(planned(seven({100}, share_gpu), nullptr, {}).change, Change::disturbed);
  std::vector<Measurement> processes = seven({100});
  processes[2] = process(170, share_gpu);
  EXPECT_TRUE(needs_more_to_record(processes));
  EXPECT_EQ(recorded(processes).references[0].values.of(kGpu), std::vector<double>(6, 100));
}

TEST_F(Updating, AnUnoptimizedBuildIsNotRecorded) {
  rules.consent.reason = "even so";
  EXPECT_EQ(on(seven({100}, [](Measurement& each) { each.unoptimized = true; })), Change::failed);
  EXPECT_EQ(on(seven({100}, [](Measurement& each) { each.setup.build_type = "Debug"; })),
            Change::failed);
}

TEST_F(Updating, TwoModesAreReported) {
  const std::vector<Measurement> processes = seven({22'500, 25'500});
  EXPECT_EQ(describe_update(judged(processes, nullptr), planned(processes, nullptr), {}).note,
            "two modes: 22.5 ms, 25.5 ms");
}

}  // namespace
}  // namespace paceline
