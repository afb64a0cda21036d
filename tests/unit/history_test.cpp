#include "baseline/history.hpp"

#include "builders.hpp"

namespace paceline {
namespace {

std::optional<Drift> drift_between(const Case& old, const Case& now) {
  const Snapshot a = snapshot_of(old);
  const Snapshot b = snapshot_of(now);
  const std::vector<Difference> found = differences(a, b, {});
  return found.empty() ? std::nullopt : std::optional(found.at(0).drift);
}

Case edited(Case entry, const std::function<void(std::vector<Reference>&)>& edit) {
  edit(entry.references);
  return entry;
}

class History : public testing::Test {
 protected:
  bool is_caught(const Case& now) const { return !is_explained(old, now); }
  Case after(const std::vector<Measurement>& processes, const UpdateRules& rules = {}) const {
    return planned(processes, &old, rules).entry.value();
  }

  Case old = recorded(seven({100}));
};

TEST_F(History, AReasonCoversOnlyTheSlowdownThatItWasGivenFor) {
  const Case now = after(seven({110}), accepting());
  EXPECT_FALSE(is_caught(now));
  EXPECT_TRUE(is_caught(edited(now, [](auto& all) { all[0].values[kGpu].assign(7, 111); })));
  EXPECT_TRUE(is_caught(edited(now, [](auto& all) { all[0].values[kOverhead].assign(7, 21); })));
}

TEST_F(History, AGainAfterAReasonStaysExplained) {
  const Case slower = after(seven({130}), accepting());
  EXPECT_FALSE(is_caught(planned(seven({110}), &slower).entry.value()));
}

TEST_F(History, NoEditByHandRaisesALimitUnseen) {
  EXPECT_TRUE(is_caught(recorded(seven({100, 100, 100, 100, 100, 200, 200}))));
  EXPECT_TRUE(is_caught(recorded(seven({110}, slow_kind))));
  EXPECT_TRUE(is_caught(recorded(seven({101}))));
  EXPECT_TRUE(is_caught(edited(old, [](auto& all) { all[0].values[kClock] = {9999}; })));
  EXPECT_TRUE(is_caught(edited(old, [](auto& all) { all[0].values[kOperations] = {9}; })));
  EXPECT_TRUE(is_caught(edited(old, [](auto& all) { all[0].values[kKindFactor] = {5}; })));
  EXPECT_TRUE(is_caught(edited(old, [](auto& all) { all[0].values.erase(kOverhead); })));
  EXPECT_TRUE(is_caught(edited(
      old, [](auto& all) { all.push_back(recorded(seven({110}, slow_kind)).references[0]); })));
  EXPECT_TRUE(is_caught(
      edited(old, [](auto& all) { all[0].kind.canaries_us[Canary::read].assign(7, 40); })));
  EXPECT_TRUE(
      is_caught(edited(old, [](auto& all) { all[0].canaries_us[Canary::launch].assign(7, 1); })));
  const Case held = after(seven({102}, slow_kind));
  EXPECT_FALSE(is_caught(held));
  EXPECT_TRUE(is_caught(edited(held, [](auto& all) { all[1].values[kGpu].assign(7, 102); })));
  EXPECT_TRUE(is_caught(edited(held, [](auto& all) { all[1].values[kKindFactor] = {5}; })));
  const Case two = after(seven({110}, slow_kind), accepting());
  EXPECT_TRUE(is_caught(edited(two, [](auto& all) { all[0].values = all[1].values; })));
  EXPECT_TRUE(is_caught(edited(two, [](auto& all) { all.erase(all.begin()); })));
}

TEST_F(History, AGainIsNoCoverForARise) {
  for (const char* gauge : {kOverhead, kOperations, kClock}) {
    EXPECT_TRUE(is_caught(edited(old, [&](auto& all) {
      all[0].values[kGpu].assign(7, 90);
      for (double& number : all[0].values[gauge]) number *= 2;
    }))) << gauge;
  }
}

TEST_F(History, ALogOnlyGrowsAndHasNoBlankReason) {
  old = after(seven({110}), accepting());
  Case now = old;
  now.log[0].reason = "another";
  EXPECT_TRUE(is_caught(now));
  now.log.clear();
  EXPECT_TRUE(is_caught(now));
  now = after(seven({120}), accepting("again"));
  EXPECT_FALSE(is_caught(now));
  now.log[1].reason = " \t\u00a0";
  EXPECT_TRUE(is_caught(now));
}

TEST_F(History, AKindThatIsSlowerThanTheOthersIsShown) {
  const Case now = after(seven({110}, slow_kind), accepting());
  EXPECT_EQ(drift_between(old, now), Drift::new_kind);
  EXPECT_FALSE(is_caught(now));
  EXPECT_FALSE(drift_between(old, after(seven({100}, slow_kind))));
}

TEST_F(History, AReasonOfTheFirstReleaseCoversItsMedian) {
  Case now = after(seven({110}), accepting());
  now.log[0].values.clear();
  now.log[0].kind = {};
  EXPECT_FALSE(is_caught(now));
  now.references = recorded(seven({120})).references;
  EXPECT_TRUE(is_caught(now));
}

TEST_F(History, CasesThatSwappedNamesKeepTheirOwnPast) {
  Snapshot before = snapshot_of(old);
  Baseline& baseline = before.begin()->second;
  baseline.cases["b"] = recorded(seven({200}));
  make_ids_distinct(baseline);
  Snapshot now = before;
  std::swap(now.begin()->second.cases["a"], now.begin()->second.cases["b"]);
  EXPECT_TRUE(differences(before, now, {}).empty());
}

}  // namespace
}  // namespace paceline
