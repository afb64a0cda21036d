#include "judge/history.hpp"

#include "builders.hpp"

namespace paceline {
namespace {

Baseline with_case(const Entry& entry) { return {"Test GPU", {{"a", entry}}, {}, {}}; }

TEST(History, AReasonCoversOnlyTheSlowdownThatItWasGivenFor) {
  const Entry old = recorded(seven({100}));
  UpdateRules rules;
  rules.accept = "why";
  Entry now = plan_update(seven({110}), &old, rules).entry.value();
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
  EXPECT_TRUE(is_caught(recorded(seven({100, 100, 100, 100, 100, 100, 200}))));
  EXPECT_TRUE(is_caught(recorded(seven({110}, slow_kind))));
  UpdateRules rules;
  rules.accept = "why";
  Entry now = plan_update(seven({104}), &old, rules).entry.value();
  now.references[0].medians_us[Metric::wall].assign(7, 5000);
  EXPECT_TRUE(is_caught(now));
}

TEST(History, AnAddedKindOfCardIsNoChange) {
  const Entry old = recorded(seven({100}));
  const Entry now = plan_update(seven({110}, slow_kind), &old, {}).entry.value();
  EXPECT_TRUE(differences(with_case(old), with_case(now), {}).empty());
}

TEST(History, CasesThatSwappedNamesKeepTheirOwnPast) {
  Snapshot old{
      {"gpu/s.json", {"", {{"a", recorded(seven({1}))}, {"b", recorded(seven({2}))}}, {}, {}}}};
  Snapshot now = old;
  auto& cases = now.begin()->second.cases;
  cases["a"].former_names = {"s.b"};
  cases["b"].former_names = {"s.a", "s.between"};
  follow_renames(old, now);
  EXPECT_EQ(main_time_us(old.begin()->second.cases.at("a").references[0]), 2);
  EXPECT_EQ(main_time_us(old.begin()->second.cases.at("b").references[0]), 1);
}

}  // namespace
}  // namespace paceline
