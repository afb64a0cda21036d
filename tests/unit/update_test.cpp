#include "builders.hpp"

namespace paceline {
namespace {

class Updating : public testing::Test {
 protected:
  Change on(const std::vector<Measurement>& processes) {
    last = plan_update(processes, &entry, rules);
    if (last.entry) entry = *last.entry;
    return last.change;
  }
  double stored(Metric metric, std::size_t kind = 0) const {
    return entry.references.at(kind).medians_us[metric].at(0);
  }

  Entry entry = recorded(seven({100}));
  UpdateRules rules;
  Update last;
};

TEST_F(Updating, NoiseChangesNothing) {
  EXPECT_EQ(
      on(seven({101, 99, 102}, [](Measurement& each) { each.canaries_us[Canary::read] = 87.4; })),
      Change::unchanged);
  EXPECT_FALSE(last.entry);
}

TEST_F(Updating, ASlowdownNeedsAReasonAndDropsOtherKinds) {
  EXPECT_EQ(on(seven({110}, slow_kind)), Change::new_kind);
  EXPECT_EQ(on(seven({105})), Change::refused);
  EXPECT_EQ(entry.references.size(), 2U);
  rules.accept = "bounds checks";
  EXPECT_EQ(on(seven({105})), Change::accepted);
  EXPECT_EQ(entry.references.size(), 1U);
  EXPECT_EQ(stored(Metric::gpu), 105);
  EXPECT_EQ(entry.accepted.at(0).reason, "bounds checks");
}

TEST_F(Updating, ANewKindIsNotAddedIfItRegressed) {
  EXPECT_EQ(on(seven({125}, slow_kind)), Change::refused);
}

TEST_F(Updating, CanariesFarTooSlowMakeNoKind) {
  EXPECT_EQ(on(seven({150}, [](Measurement& each) { each.canaries_us[Canary::read] = 150; })),
            Change::disturbed);
}

TEST_F(Updating, AGainTakesOnlyWhatGained) {
  EXPECT_EQ(on(seven({90}, [](Measurement& each) { each.samples_us[Metric::wall] = {125}; })),
            Change::faster);
  EXPECT_EQ(stored(Metric::gpu), 90);
  EXPECT_EQ(stored(Metric::wall), 120);
}

TEST_F(Updating, AGainComesWithItsClockAndHost) {
  EXPECT_EQ(on(seven({80},
                     [](Measurement& each) {
                       each.canaries_us[Canary::launch] = 2, each.sm_mhz = 2000;
                     })),
            Change::faster);
  EXPECT_EQ(entry.references[0].canaries_us[Canary::launch][0], 2);
  EXPECT_EQ(entry.references[0].sm_mhz, 2000);
}

TEST_F(Updating, OnlyAGainOfTheMainMetricDropsOtherKinds) {
  on(seven({110}, slow_kind));
  EXPECT_EQ(on(seven({100}, [](Measurement& each) { each.samples_us[Metric::wall] = {105}; })),
            Change::faster);
  EXPECT_EQ(entry.references.size(), 2U);
  EXPECT_EQ(on(seven({50})), Change::faster);
  EXPECT_EQ(entry.references.size(), 1U);
}

TEST_F(Updating, AFasterKindIsAddedBesideTheKnownOne) {
  EXPECT_EQ(on(seven({80}, [](Measurement& each) { each.canaries_us[Canary::random] = 60; })),
            Change::new_kind);
  EXPECT_EQ(stored(Metric::gpu), 100);
}

TEST_F(Updating, AGainThatRaisesTheSlowModeNeedsAReason) {
  entry = recorded(seven({100, 200}));
  EXPECT_EQ(on(seven({90, 205})), Change::refused);
}

TEST_F(Updating, OneProcessDoesNotReplaceSeven) {
  rules.policy.sequence = Sequence::given;
  EXPECT_EQ(on({process(90)}), Change::unconfirmed);
}

TEST_F(Updating, OneReasonRecordsEveryKindOfAFleet) {
  on(seven({110}, slow_kind));
  rules.accept = "why";
  on(seven({120}));
  on(seven({145}, slow_kind));
  EXPECT_EQ(std::pair(stored(Metric::gpu, 0), stored(Metric::gpu, 1)), std::pair(120.0, 145.0));
  EXPECT_EQ(entry.accepted.size(), 1U);
}

TEST_F(Updating, AWallTimeThatCameLaterIsAdded) {
  entry.references[0].medians_us[Metric::wall].clear();
  EXPECT_EQ(on(seven({100})), Change::recounted);
  EXPECT_EQ(stored(Metric::wall), 120);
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

TEST_F(Updating, ChangedCountsKeepTheTimes) {
  EXPECT_EQ(on(seven({102}, [](Measurement& each) { each.counts[Count::operations] = 2; })),
            Change::recounted);
  EXPECT_EQ(entry.references[0].counts[Count::operations], 2);
  EXPECT_EQ(stored(Metric::gpu), 100);
}

TEST_F(Updating, RefreshAndPruneNeedAReason) {
  rules.refresh = rules.prune = true;
  const std::vector<Measurement> gone{unmeasured("Case", Status::skipped, "deleted")};
  EXPECT_EQ(on(seven({102})), Change::refused);
  EXPECT_EQ(on(gone), Change::refused);
  rules.accept = "CUDA 13";
  EXPECT_EQ(on(seven({102})), Change::accepted);
  EXPECT_EQ(stored(Metric::gpu), 102);
  EXPECT_EQ(on(gone), Change::pruned);
}

TEST_F(Updating, DisturbedProcessesAreNeverRecorded) {
  EXPECT_EQ(plan_update(seven({100}, share_gpu), nullptr, {}).change, Change::disturbed);
  std::vector<Measurement> processes = seven({100});
  processes[2] = process(170, share_gpu);
  EXPECT_TRUE(needs_more_to_record(processes));
  EXPECT_EQ(recorded(processes).references[0].medians_us[Metric::gpu], std::vector<double>(6, 100));
}

TEST_F(Updating, AnUnoptimizedBuildIsNotRecorded) {
  rules.accept = "even so";
  EXPECT_EQ(on(seven({100}, [](Measurement& each) { each.unoptimized = true; })), Change::failed);
  EXPECT_EQ(on(seven({100}, [](Measurement& each) { each.setup.build_type = "Debug"; })),
            Change::failed);
}

TEST_F(Updating, TwoModesAreReported) {
  EXPECT_EQ(plan_update(seven({22'500, 25'500}), nullptr, {}).note, "two modes: 22.5 ms, 25.5 ms");
}

}  // namespace
}  // namespace paceline
