#include "baseline/history.hpp"
#include "baseline/lineage.hpp"

#include "builders.hpp"

namespace paceline {
namespace {

Baseline with_case(const Entry& entry) { return {"Test GPU", {{"a", entry}}, {}, {}}; }

TEST(History, AReasonCoversOnlyTheSlowdownThatItWasGivenFor) {
  const Entry old = recorded(seven({100}));
  UpdateRules rules;
  rules.consent.reason = "why";
  Entry now = planned(seven({110}), &old, rules).entry.value();
  EXPECT_FALSE(differences(with_case(old), with_case(now), {}).at(0).unexplained);
  now.references = recorded(seven({130})).references;
  EXPECT_TRUE(differences(with_case(old), with_case(now), {}).at(0).unexplained);
}

TEST(History, NoEditByHandRaisesALimitUnseen) {
  const Entry old = recorded(seven({100}));
  const auto is_caught = [&](const Entry& now) {
    const std::vector<Difference> found = differences(with_case(old), with_case(now), {});
    return !found.empty() && found[0].unexplained;
  };
  EXPECT_TRUE(is_caught(recorded(seven({100, 100, 100, 100, 100, 200, 200}))));
  EXPECT_TRUE(is_caught(recorded(seven({110}, slow_kind))));
  EXPECT_TRUE(is_caught(recorded(seven({101}))));
  const auto edited = [](Entry entry, const std::function<void(std::vector<Reference>&)>& edit) {
    edit(entry.references);
    return entry;
  };
  EXPECT_TRUE(is_caught(edited(old, [](auto& all) { all[0].sm_mhz = 9999; })));
  EXPECT_TRUE(is_caught(edited(old, [](auto& all) { all[0].counts[Count::operations] = 9; })));
  EXPECT_TRUE(is_caught(edited(old, [](auto& all) { all[0].medians_us[Metric::wall].clear(); })));
  EXPECT_TRUE(is_caught(edited(
      old, [](auto& all) { all.push_back(recorded(seven({110}, slow_kind)).references[0]); })));
  EXPECT_TRUE(
      is_caught(edited(old, [](auto& all) { all[0].canaries_us[Canary::read].assign(7, 40); })));
  EXPECT_TRUE(is_caught(edited(recorded(seven({99})), [](auto& all) { all[0].sm_mhz = 2500; })));
  EXPECT_TRUE(
      is_caught(edited(old, [](auto& all) { all[0].medians_us[Metric::gpu].assign(7, 50); })));
  const Entry held = planned(seven({102}, slow_kind), &old).entry.value();
  EXPECT_TRUE(is_caught(edited(held, [](auto& all) { all[1].ceiling = {}; })));
  EXPECT_TRUE(is_caught(edited(held, [](auto& all) { all[1].kind_factor = 5; })));
  const Entry two = planned(seven({110}, slow_kind), &old, accepting()).entry.value();
  EXPECT_TRUE(is_caught(edited(two, [](auto& all) { all[0].medians_us = all[1].medians_us; })));
  EXPECT_TRUE(is_caught(edited(two, [](auto& all) { all.erase(all.begin()); })));
  UpdateRules rules;
  rules.consent.reason = "why";
  Entry now = planned(seven({104}), &old, rules).entry.value();
  now.references[0].medians_us[Metric::wall].assign(7, 5000);
  EXPECT_TRUE(is_caught(now));
}

TEST(History, AnAddedKindOfCardIsNoChange) {
  const Entry old = recorded(seven({100}));
  const Entry now = planned(seven({110}, slow_kind), &old, accepting()).entry.value();
  EXPECT_TRUE(differences(with_case(old), with_case(now), {}).empty());
}

TEST(History, WhatRelease010WroteForAGainOrAReasonIsExplained) {
  const Entry old = recorded(seven({100}));
  Entry gained = old;
  gained.references[0].medians_us[Metric::gpu].assign(7, 90);
  gained.references[0].medians_us[Metric::wall].assign(7, 111);
  EXPECT_FALSE(differences(with_case(old), with_case(gained), {}).at(0).unexplained);
  Entry accepted = planned(seven({110}), &old, accepting()).entry.value();
  accepted.accepted[0].limits.reset();
  EXPECT_FALSE(differences(with_case(old), with_case(accepted), {}).at(0).unexplained);
  accepted.references = recorded(seven({120})).references;
  EXPECT_TRUE(differences(with_case(old), with_case(accepted), {}).at(0).unexplained);
}

TEST(History, CasesThatSwappedNamesKeepTheirOwnPast) {
  Snapshot old{
      {"gpu/s.json", {"", {{"a", recorded(seven({1}))}, {"b", recorded(seven({2}))}}, {}, {}}}};
  Snapshot now = old;
  auto& cases = now.begin()->second.cases;
  cases["a"].former_names = {"s.b"};
  cases["b"].former_names = {"s.a", "s.between"};
  follow_renames(old, now, Values::worse);
  EXPECT_EQ(main_time_us(old.begin()->second.cases.at("a").references[0]), 2);
  EXPECT_EQ(main_time_us(old.begin()->second.cases.at("b").references[0]), 1);
}

}  // namespace
}  // namespace paceline
