// Each kernel's own time: what fails, what has only moved, and what an update makes of that.

#include <random>

#include "baseline/merge.hpp"
#include "builders.hpp"

namespace paceline {
namespace {

using KernelTimes = std::map<std::string, double>;

/// A call of these kernels beside one of 1 ms. `code` tells one build from another.
std::vector<Measurement> pipeline(const KernelTimes& times, Digest code, const Tweak& tweak = {}) {
  double gpu_us = 1000;
  for (const auto& each : times) gpu_us += each.second;
  return seven({gpu_us}, [&](Measurement& each) {
    each.fingerprint = {{code, 1, 1}};
    each.kernels = {{"main", 1, 1000, {}, {}, {}, {}, {}, {}, {{1, 1, 1}}}};
    for (const auto& [name, time_us] : times)
      each.kernels.push_back({name, 1, time_us, {}, {}, {}, {}, {}, {}, each.fingerprint});
    if (tweak) tweak(each);
  });
}

Verdict after_edit(const KernelTimes& before, const KernelTimes& now, const Tweak& tweak = {}) {
  const Case entry = recorded(pipeline(before, 1));
  return check(pipeline(now, 2, tweak), &entry).verdict;
}

TEST(EachKernel, FailsByItsOwnBandUnderAnyName) {
  EXPECT_EQ(after_edit({{"norm<1>", 20}}, {{"norm<1>", 22.9}}), Verdict::pass);
  for (const char* name : {"norm<1>", "norm<3>", "renamed"})
    EXPECT_EQ(after_edit({{"norm<1>", 20}}, {{name, 24}}), Verdict::regressed) << name;
  const Case entry = recorded(pipeline({{"a", 285}, {"z", 15}}, 1));
  EXPECT_HAS(check(pipeline({{"a2", 285}, {"z2", 40}}, 2), &entry).reason,
             "kernel z2 is slower: 40");
  EXPECT_EQ(after_edit({{"a", 15}}, {{"a2", 15}, {"added", 5}}), Verdict::pass);
  EXPECT_EQ(after_edit({{"tiny", 1}}, {{"tiny", 2.9}}), Verdict::pass);
}

TEST(EachKernel, MayTakeOverTheWorkOfOthers) {
  const KernelTimes two{{"a", 20}, {"b", 20}};
  EXPECT_EQ(after_edit(two, {{"a", 38}}), Verdict::pass);
  EXPECT_EQ(after_edit(two, {{"fused", 38}}), Verdict::pass);
  EXPECT_EQ(after_edit(two, {{"a", 32}, {"b", 9}}), Verdict::pass);
  EXPECT_EQ(after_edit(two, {{"a", 20}, {"b1", 11}, {"b2", 11}}), Verdict::pass);
  EXPECT_EQ(after_edit(two, {{"a", 40}, {"b", 17}}), Verdict::regressed);
}

TEST(EachKernel, IsLeftWhereItOverlapsOrFollowsItsData) {
  const auto overlapping = [](Measurement& each) { each.kernels.back().overlap_us = 30; };
  const Case alone = recorded(pipeline({{"a", 20}}, 1));
  const Checked result = check(pipeline({{"a", 40}}, 2, overlapping), &alone);
  EXPECT_EQ(result.verdict, Verdict::pass);
  EXPECT_HAS(result.explanation(), "not judged: kernel a, which now overlaps");
  EXPECT_EQ(after_edit({{"a", 15}}, {{"a2", 40}, {"beside", 2}}, overlapping), Verdict::regressed);
  std::vector<Measurement> varying;
  for (const double time_us : {10, 14, 18, 12, 20, 11, 16})
    varying.push_back(pipeline({{"a", time_us}}, 1).front());
  const Case entry = recorded(varying);
  EXPECT_EQ(check(pipeline({{"a", 30}}, 1), &entry).verdict, Verdict::pass);
  EXPECT_EQ(planned(pipeline({{"a", 10}}, 1), &entry).change, Change::unchanged);
}

TEST(EachKernel, AGainOfOneCoversNoMoreThanItsOwnSize) {
  const KernelTimes two{{"a", 20}, {"b", 200}};
  EXPECT_EQ(after_edit(two, {{"a", 30}, {"b", 100}}), Verdict::faster);
  EXPECT_EQ(after_edit(two, {{"a", 50}, {"b", 190}}), Verdict::regressed);
}

TEST(EachKernel, WhatPassesIsTakenWithoutAReasonAndThenGatedAsBefore) {
  std::mt19937 random(22);
  for (int trial = 0; trial < 30; ++trial) {
    KernelTimes times{{"a", 16}, {"b", 16}, {"c", 16}};
    const Case first = recorded(pipeline(times, 1));
    Case entry = first;
    for (Digest code = 2; code < 6; ++code) {
      const auto from = std::next(times.begin(), static_cast<long>(random() % times.size()));
      const double moved_us = from->second / static_cast<double>(1 + random() % 2);
      if ((from->second -= moved_us) == 0) times.erase(from);
      times[std::string(1, static_cast<char>('a' + random() % 5))] += moved_us;
      const std::vector<Measurement> run = pipeline(times, code);
      ASSERT_EQ(check(run, &entry).verdict, Verdict::pass) << text_of(entry);
      entry = planned(run, &entry).entry.value();
      ASSERT_TRUE(is_explained(first, entry)) << text_of(entry);
      KernelTimes slower = times;
      slower.begin()->second += 14;
      ASSERT_EQ(check(pipeline(slower, 9), &entry).verdict, Verdict::regressed) << text_of(entry);
    }
  }
}

TEST(EachKernel, FusionsPassOneAfterAnotherAndPastHalfOfTheCall) {
  Case entry = recorded(pipeline({{"a", 100}, {"b", 300}, {"c", 200}, {"d", 900}}, 1));
  Digest code = 1;
  for (const KernelTimes& fused : std::vector<KernelTimes>{
           {{"a", 400}, {"c", 200}, {"d", 900}}, {{"a", 600}, {"d", 900}}, {{"a", 1500}}}) {
    const std::vector<Measurement> run = pipeline(fused, ++code);
    EXPECT_EQ(check(run, &entry).verdict, Verdict::pass);
    entry = planned(run, &entry).entry.value();
    EXPECT_EQ(check(run, &entry).verdict, Verdict::pass);
  }
}

TEST(EachKernel, ARenameLiftsNoLimit) {
  const Case first = recorded(pipeline({{"a<0>", 20}}, 1));
  const Case renamed = planned(pipeline({{"a<1>", 22.5}}, 2), &first).entry.value();
  EXPECT_EQ(check(pipeline({{"a<2>", 25}}, 3), &renamed).verdict, Verdict::regressed);
  const auto ignoring = [](Measurement& each) { each.limits.ignore = {"kernel:b"}; };
  EXPECT_EQ(check(pipeline({{"b", 40}}, 2, ignoring), &first).verdict, Verdict::incomparable);
}

TEST(EachKernel, TwoMergedRenamesExcuseNothing) {
  const Case base = recorded(pipeline({{"s", 25}, {"t", 25}, {"u", 20}}, 1));
  const Case merged =
      merge(&base, planned(pipeline({{"s2", 25}, {"t", 25}, {"u", 20}}, 2), &base).entry.value(),
            planned(pipeline({{"s", 25}, {"t2", 25}, {"u", 20}}, 3), &base).entry.value());
  EXPECT_EQ(check(pipeline({{"s2", 25}, {"t2", 25}, {"u", 45}}, 4), &merged).verdict,
            Verdict::regressed);
}

TEST(EachKernel, AnotherKindWithTheSameCodeHasItsOwnTimes) {
  const Case one = recorded(pipeline({{"a", 50}}, 1));
  const Case two = planned(pipeline({{"a", 60}}, 1, slow_kind), &one).entry.value();
  EXPECT_TRUE(is_explained(one, two));
  EXPECT_EQ(check(pipeline({{"a", 60}}, 2, slow_kind), &two).verdict, Verdict::pass);
}

TEST(EachKernel, ALimitThatIsDeletedByHandFailsTheDiff) {
  const Case entry = recorded(pipeline({{"a", 20}}, 1));
  Case edited = entry;
  edited.references.front().values.erase("kernel:a");
  EXPECT_FALSE(is_explained(entry, edited));
}

}  // namespace
}  // namespace paceline
