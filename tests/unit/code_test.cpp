// Code or card: fingerprints, work counters and a reference build.

#include "judge/code.hpp"

#include <random>

#include "base/files.hpp"
#include "builders.hpp"
#include "fake_device.hpp"
#include "judge/pairs.hpp"
#include "measure/gpu_sampler.hpp"
#include "measure/work.hpp"
#include "model/cubin.hpp"
#include "report/pairs.hpp"
#include "report/text.hpp"
#include "report/updates.hpp"

namespace paceline {
namespace {

/// One build of a memory-bound kernel.
struct Build {
  Digest code = 1;
  double instructions = 1;  ///< Times as many as at first; zero if counters are refused.
  double sectors = 1;
  double instructions_per_sector = 2;

  /// On a card whose read canary takes so long. 87 us is the baseline's.
  Tweak on(double read_us) const {
    return [build = *this, read_us](Measurement& each) {
      each.canaries_us[Canary::read] = read_us;
      each.fingerprint = each.kernels[0].fingerprint = {{build.code, 2, 3}};
      if (build.instructions == 0) return;
      each.work = {
          {{{1e6 * build.instructions_per_sector * build.instructions}, {1e6 * build.sectors}}}};
    };
  }
};

constexpr double kOwnUs = 87;
constexpr double kSlowerUs = 88.5;  // It explains 7%.
constexpr double kFasterUs = 85.5;
constexpr Build kOriginal;
constexpr Build kMoreWork{2, 1.05, 1.05};
constexpr Build kEdited{2};

class CodeOrCard : public testing::Test {
 protected:
  Checked on(double read_us, double gpu_us, const Build& build) const {
    return check(seven({gpu_us}, build.on(read_us)), &entry);
  }
  Update update(double read_us, double gpu_us, const Build& build) const {
    return planned(seven({gpu_us}, build.on(read_us)), &entry);
  }

  Case entry = recorded(seven({100}, kOriginal.on(kOwnUs)));
};

TEST(EarlyLaunches, TheirLossFailsOnAnotherKindUnlessTheHostWasLate) {
  const auto chain = [](double read_us, double early, double body_us) {
    return [=](Measurement& each) {
      kOriginal.on(read_us)(each);
      each.gauges[kLaunches] = 40;
      each.traits[Trait::early_launches] = early;
      each.traits[Trait::body_us] = body_us;
    };
  };
  const Case entry = recorded(seven({100}, chain(kOwnUs, 39, 50)));
  const auto verdict = [&](double gpu_us, double early, double body_us) {
    return check(seven({gpu_us}, chain(kSlowerUs, early, body_us)), &entry).verdict;
  };
  EXPECT_EQ(verdict(105, 0, 50), Verdict::regressed);
  EXPECT_EQ(verdict(105, 39, 50), Verdict::pass);
  EXPECT_EQ(verdict(105, 0, 120), Verdict::pass);
  EXPECT_EQ(verdict(100, 0, 50), Verdict::pass);
}

TEST(EarlyLaunches, TheirLossFailsThoughTheBaselineHasSlowProcesses) {
  const auto chain = [](double wall_us, double early) {
    return seven({195}, [=](Measurement& each) {
      each.samples_us[Metric::wall] = {wall_us};
      each.gauges[kLaunches] = 30;
      each.traits[Trait::early_launches] = early;
      each.traits[Trait::body_us] = 140;
    });
  };
  std::vector<Measurement> noisy = chain(203, 29);
  noisy.at(5).samples_us[Metric::wall] = {247};
  noisy.at(6).samples_us[Metric::wall] = {312};
  const Case entry = recorded(noisy);
  EXPECT_EQ(check(chain(240, 0), &entry).verdict, Verdict::regressed);
  EXPECT_EQ(check(chain(240, 29), &entry).verdict, Verdict::pass);
}

TEST(CopyOverlap, ItsLossFailsThoughTheCopyIsFasterByLuck) {
  const auto call = [](double copy_us, double overlap_us, double bytes = 16e6,
                       double body_us = 15) {
    return seven({300}, [=](Measurement& each) {
      each.samples_us[Metric::transfer] = {copy_us};
      each.samples_us[Metric::wall] = {310 + copy_us - overlap_us};
      each.gauges[kTransferBytes] = bytes;
      each.traits[Trait::copy_overlap_us] = overlap_us;
      each.traits[Trait::body_us] = body_us;
    });
  };
  const Case entry = recorded(call(620, 300));
  const Checked lost = check(call(390, 0), &entry);
  EXPECT_EQ(lost.verdict, Verdict::regressed);
  EXPECT_EQ(lost.cause, "a copy and a kernel stopped overlapping");
  EXPECT_GE(check(call(200, 200), &entry).verdict, Verdict::faster);
  EXPECT_GE(check(call(200, 0, 5e6), &entry).verdict, Verdict::faster);
  EXPECT_GE(check(call(390, 0, 16e6, 400), &entry).verdict, Verdict::faster);
}

/// Kernels of 600 us, and copies that overlap them in part. The body waits for both.
std::vector<Measurement> pipeline(double copy_us, double overlap_us, double host_us = 25) {
  return seven({600}, [=](Measurement& each) {
    each.samples_us[Metric::transfer] = {copy_us};
    each.samples_us[Metric::wall] = {610 + copy_us - overlap_us};
    each.gauges[kWaits] = 1;
    each.gauges[kTransferBytes] = 16e6;
    each.traits[Trait::copy_overlap_us] = overlap_us;
    each.traits[Trait::body_us] = 605 + copy_us - overlap_us;
    each.canaries_us[Canary::host] = host_us;
  });
}

TEST(CopyOverlap, APipelineOnAFasterBusHasLostNone) {
  const Case entry = recorded(pipeline(600, 450));
  EXPECT_GE(check(pipeline(320, 240), &entry).verdict, Verdict::faster);
  EXPECT_EQ(check(pipeline(240, 0), &entry).verdict, Verdict::regressed);
}

TEST(CopyOverlap, APlainUpdateKeepsWhatTheStoredTimesHad) {
  const Case entry = recorded(pipeline(600, 450));
  std::vector<Measurement> late = pipeline(400, 180, 40);
  for (Measurement& each : late) each.gauges[kLeakedBytes] = 0;
  const Case updated = planned(late, &entry).entry.value();
  EXPECT_EQ(updated.references.at(0).traits[Trait::copy_overlap_us], 450);
}

TEST_F(CodeOrCard, AFamiliarCardFailsWhateverTheFingerprintAndSaysWhatChanged) {
  const Checked same = on(kOwnUs, 105, kOriginal);
  EXPECT_EQ(same.verdict, Verdict::regressed);
  EXPECT_HAS(same.explanation(), "the device code is the same");
  const Checked changed = on(kOwnUs, 105, kMoreWork);
  EXPECT_HAS(changed.explanation(), "the device code changed: kernel (machine code)");
  EXPECT_HAS(changed.explanation(), "instructions +5.0%");
  EXPECT_HAS(on(kOwnUs, 300, {2, 1.1, 8}).explanation(), "L1 sectors x8: uncoalesced access");
  EXPECT_EQ(on(kOwnUs, 100, {2, 3, 3}).verdict, Verdict::pass);
}

TEST_F(CodeOrCard, TheSameCodePassesAsFarAsTheCardExplainsIt) {
  const Checked explained = on(kSlowerUs, 106, kOriginal);
  EXPECT_EQ(explained.verdict, Verdict::pass);
  EXPECT_HAS(headline(explained), "but the device code is the same");
  EXPECT_TRUE(needs_reference_build(explained));
  EXPECT_EQ(on(kSlowerUs, 115, kOriginal).verdict, Verdict::inconclusive);
  EXPECT_EQ(on(kSlowerUs, 150, kOriginal).verdict, Verdict::regressed);
}

TEST_F(CodeOrCard, TheSameCodeOnMoreDataIsNotVouchedFor) {
  EXPECT_EQ(on(kSlowerUs, 106, {1, 1.06, 1.06}).verdict, Verdict::inconclusive);
  EXPECT_EQ(on(kSlowerUs, 115, {1, 1.15, 1.15}).verdict, Verdict::regressed);
}

TEST_F(CodeOrCard, AFingerprintVouchesForTheGpuAlone) {
  const auto slow_host = [](Measurement& each) {
    kOriginal.on(kSlowerUs)(each);
    each.samples_us[Metric::wall] = {200};
  };
  EXPECT_EQ(check(seven({106}, slow_host), &entry).verdict, Verdict::regressed);
}

TEST_F(CodeOrCard, APartThatVariesProvesNothing) {
  Digest seed = 0;
  const auto seeded = [&](double read_us) {
    return [&seed, read_us](Measurement& each) {
      kOriginal.on(read_us)(each);
      each.fingerprint[Part::arguments] = ++seed;
    };
  };
  entry = recorded(seven({100}, seeded(kOwnUs)));
  EXPECT_EQ(entry.references[0].fingerprint.values, (Fingerprint{{1, 2, 0}}.values));
  const Checked result = check(seven({106}, seeded(kSlowerUs)), &entry);
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_HAS(result.explanation(), "the arguments could not be compared");
  EXPECT_EQ(planned(seven({100}, seeded(kOwnUs)), &entry).change, Change::unchanged);
}

TEST_F(CodeOrCard, APartThatOnlySomeProcessesHaveIsNeitherTheSameNorChanged) {
  const std::vector lines{process(1, kOriginal.on(kOwnUs)), process(1, kEdited.on(kOwnUs))};
  EXPECT_EQ(compare_code(entry.references[0].fingerprint, all_of(lines)), Sameness::unknown);
}

TEST_F(CodeOrCard, WorkThatRoseAsTheTimeDidIsNotTheCards) {
  const Checked result = on(kSlowerUs, 105, kMoreWork);
  EXPECT_EQ(result.verdict, Verdict::regressed);
  EXPECT_HAS(result.explanation(), "the work rose as the time did (L1 sectors +5.0%)");
  EXPECT_EQ(update(kSlowerUs, 105, kMoreWork).change, Change::refused);
  EXPECT_EQ(on(kSlowerUs, 105, {2, 0, 0}).verdict, Verdict::inconclusive);
  EXPECT_EQ(on(kSlowerUs, 104, {2, 1, 1.5}).verdict, Verdict::inconclusive);
}

TEST_F(CodeOrCard, TheWorkOfLaunchesThatVaryConvictsNobody) {
  entry.references[0].fingerprint[Part::shape] = 0;
  EXPECT_EQ(on(kSlowerUs, 105, kMoreWork).verdict, Verdict::inconclusive);
}

TEST_F(CodeOrCard, InstructionsCountOnlyWhereTheySetThePace) {
  EXPECT_EQ(on(kSlowerUs, 105, {2, 1.05, 1}).verdict, Verdict::inconclusive);
  entry = recorded(seven({100}, Build{1, 1, 1, 200}.on(kOwnUs)));
  EXPECT_EQ(on(kSlowerUs, 105, {2, 1.05, 1, 200}).verdict, Verdict::regressed);
}

TEST_F(CodeOrCard, AFasterCardHidesNothingInSilence) {
  const Checked more = on(kFasterUs, 101, kMoreWork);
  EXPECT_EQ(more.verdict, Verdict::inconclusive);
  EXPECT_HAS(more.reason, "may be fast enough to hide that");
  const Checked stalled = on(kFasterUs, 101, kEdited);
  EXPECT_EQ(stalled.verdict, Verdict::pass);
  EXPECT_HAS(join(stalled.notes, ""), "--reference");
  EXPECT_TRUE(needs_reference_build(stalled));
  EXPECT_EQ(update(kFasterUs, 101, kEdited).change, Change::left);
  EXPECT_FALSE(needs_reference_build(on(kFasterUs, 101, kOriginal)));
  EXPECT_FALSE(needs_reference_build(on(kOwnUs, 101, kEdited)));
}

TEST_F(CodeOrCard, APlainUpdateGivesTheSameCodesKindItsOwnTimes) {
  const Case before = entry;
  entry = update(kSlowerUs, 106, kOriginal).entry.value();
  EXPECT_TRUE(is_explained(before, entry));
  EXPECT_EQ(on(kSlowerUs, 106, kEdited).verdict, Verdict::pass);
  EXPECT_EQ(on(kSlowerUs, 110, kEdited).verdict, Verdict::regressed);
  EXPECT_EQ(on(kOwnUs, 104, kEdited).verdict, Verdict::regressed);

  Case edited = entry;
  edited.log.clear();
  EXPECT_FALSE(is_explained(before, edited));
  edited = entry;
  edited.references[1].values[kGpu].assign(kProcesses, 120);
  EXPECT_FALSE(is_explained(before, edited));
}

TEST_F(CodeOrCard, APlainUpdateRenewsTheFingerprintAndNoTime) {
  const Reference before = entry.references[0];
  entry = update(kOwnUs, 102, kEdited).entry.value();
  EXPECT_EQ(entry.references[0].values.of(kGpu), before.values.of(kGpu));
  EXPECT_EQ(entry.references[0].kernels[0].time_us, 100);
  EXPECT_EQ(on(kSlowerUs, 106, kEdited).verdict, Verdict::pass);
  EXPECT_EQ(update(kOwnUs, 102, kEdited).change, Change::unchanged);

  entry = recorded(seven({100}));
  EXPECT_EQ(on(kSlowerUs, 106, kOriginal).verdict, Verdict::inconclusive);
  entry = update(kOwnUs, 100, kOriginal).entry.value();
  EXPECT_EQ(on(kSlowerUs, 106, kOriginal).verdict, Verdict::pass);
}

TEST_F(CodeOrCard, ANewKindGivesNoCaseItsFirstFingerprint) {
  entry = recorded(seven({100}));
  const std::vector<Measurement> hidden = seven({100}, kEdited.on(kFasterUs));
  const Update refused = planned(hidden, &entry);
  EXPECT_EQ(refused.change, Change::left);
  EXPECT_HAS(describe_update(judged(hidden, &entry), refused, {}).note, "has no fingerprint");
  EXPECT_EQ(planned(hidden, &entry, accepting()).change, Change::accepted);

  entry = refused.entry.value_or(entry);
  EXPECT_EQ(on(kSlowerUs, 106, kEdited).verdict, Verdict::inconclusive);
  entry = update(kOwnUs, 100, kOriginal).entry.value();
  EXPECT_EQ(update(kFasterUs, 95, kOriginal).change, Change::new_kind);
}

TEST_F(CodeOrCard, ACardThatIsSetHigherRenewsNoFingerprint) {
  const auto at_a_higher_clock = [](Measurement& each) {
    kEdited.on(kOwnUs)(each);
    each.sm_mhz = 2160;
    each.gauges[kPeakBytes] = 2;
  };
  entry = planned(seven({100}, at_a_higher_clock), &entry).entry.value();
  EXPECT_EQ(on(kSlowerUs, 109, kEdited).verdict, Verdict::inconclusive);
}

TEST_F(CodeOrCard, TheWorkIsThatOfTheFingerprintsCode) {
  entry = update(kOwnUs, 100, {1, 1.08, 1.08}).entry.value();
  EXPECT_EQ(update(kSlowerUs, 106, {1, 1.08, 1.08}).change, Change::new_kind);
  entry = update(kOwnUs, 100, {2, 0, 0}).entry.value();
  EXPECT_EQ(on(kSlowerUs, 106, {3, 1.15, 1.15}).verdict, Verdict::inconclusive);
}

TEST_F(CodeOrCard, AnyKindThatHasTheCodeVouchesForIt) {
  entry = update(kSlowerUs, 101, kOriginal).entry.value();
  entry = update(kOwnUs, 100, kEdited).entry.value();
  EXPECT_EQ(on(90, 106, kEdited).verdict, Verdict::pass);
}

TEST_F(CodeOrCard, NoPlainUpdatesOnAnyCardsMakeSlowerCodeGreen) {
  std::mt19937 random(11);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const Case first = entry;
  for (int history = 0; history < 12; ++history) {
    entry = first;
    const std::array<std::pair<double, double>, 4> kinds{{{kOwnUs, 1},
                                                          {kSlowerUs, between(1, 1.06)},
                                                          {90.5, between(1, 1.1)},
                                                          {kFasterUs, between(0.94, 1)}}};
    for (int step = 0; step < 6; ++step) {
      const auto [read_us, card] = kinds.at(random() % kinds.size());
      const bool is_slower = random() % 2 == 0;
      const Build build = is_slower ? Build{2, 0, 0} : kOriginal;
      const Update next = update(read_us, 100 * card * (is_slower ? 1.05 : 1), build);
      entry = next.entry.value_or(entry);
      ASSERT_TRUE(is_explained(first, entry));
    }
    for (const auto& [read_us, card] : kinds) {
      const Checked slower = on(read_us, 105 * card, {2, 0, 0});
      const bool is_silent = slower.verdict >= Verdict::faster && !needs_reference_build(slower);
      EXPECT_FALSE(is_silent) << history << " on " << read_us;
    }
  }
}

class ByReferenceBuild : public CodeOrCard {
 protected:
  static CaseResult with_pairs(CaseResult result, const Evidence& a, const Evidence& b) {
    CaseResult paired = judge_pairs(a, b, {std::nullopt, Question::gate});
    paired.evidence = b;
    take_pairs(result, paired, a);
    return result;
  }
  static Evidence eight(double gpu_us, const Tweak& tweak = {}) {
    return {std::vector(8, process(gpu_us, tweak)), {}};
  }
};

TEST_F(ByReferenceBuild, ItAsksWhetherThisBuildIsSlowerThanThat) {
  const CaseResult beyond = on(kOwnUs, 110, kEdited);
  const CaseResult level = with_pairs(beyond, eight(110), eight(110));
  EXPECT_EQ(level.verdict, Verdict::pass);
  EXPECT_HAS(join(level.notes, ""), "the reference build is as slow");
  EXPECT_EQ(with_pairs(beyond, eight(108), eight(110)).verdict, Verdict::pass);
  EXPECT_EQ(with_pairs(on(kFasterUs, 101, kEdited), eight(96), eight(101)).verdict,
            Verdict::regressed);
  const auto tight = [](Measurement& each) { each.limits.tolerance_percent = 0.5; };
  EXPECT_EQ(with_pairs(beyond, eight(109), eight(110, tight)).verdict, Verdict::regressed);
}

TEST_F(ByReferenceBuild, WhatItCannotSettleStaysTheBaselines) {
  const CaseResult beyond = on(kOwnUs, 110, kEdited);
  const Evidence broken{{}, Absence{Status::error, "it crashed"}};
  const auto debug = [](Measurement& each) { each.setup.build_type = "Debug"; };
  const auto release = [](Measurement& each) { each.setup.build_type = "Release"; };
  for (const Evidence& a : {Evidence(), broken, eight(110, share_gpu), eight(900, debug)})
    EXPECT_EQ(with_pairs(beyond, a, eight(110, release)).verdict, Verdict::regressed);
  EXPECT_EQ(with_pairs(judged(seven({1}), nullptr), broken, eight(1)).verdict, Verdict::new_case);
  EXPECT_EQ(with_pairs(beyond, eight(110), broken).verdict, Verdict::error);
}

TEST_F(ByReferenceBuild, ItLiftsNoFailureOfAFigureThatItLacks) {
  const auto counting = [](double bytes) {
    return [bytes](Measurement& each) { each.gauges["counter:bytes"] = bytes; };
  };
  entry = recorded(seven({100}, counting(10)));
  const CaseResult more = check(seven({100}, counting(99)), &entry);
  const Evidence b = eight(100, counting(99));
  EXPECT_EQ(with_pairs(more, eight(100), b).verdict, Verdict::regressed);
  EXPECT_EQ(with_pairs(more, b, b).verdict, Verdict::pass);
}

TEST_F(ByReferenceBuild, APassThatItCouldNotConfirmSaysWhy) {
  const CaseResult result = with_pairs(on(kFasterUs, 101, kEdited), {}, eight(101));
  EXPECT_EQ(result.verdict, Verdict::pass);
  EXPECT_EQ(result.notes.back(), "the reference build lacks it");
  EXPECT_FALSE(contains(join(result.notes, ""), "--reference"));
}

TEST_F(ByReferenceBuild, ItLetsThroughNoBudgetAndNoHostWorkThatABaselineFails) {
  const auto over = [](Measurement& each) { each.limits.budget_us = 50; };
  EXPECT_EQ(with_pairs(judged(seven({100}, over), nullptr), eight(100), eight(100)).verdict,
            Verdict::regressed);
  const auto waits = [](Measurement& each) {
    each.gauges[kOperations] = 2;
    each.samples_us[Metric::wall] = {127};
  };
  const CaseResult slower = check(seven({100}, waits), &entry);
  EXPECT_EQ(slower.verdict, Verdict::regressed);
  EXPECT_EQ(with_pairs(slower, eight(100), eight(100, waits)).verdict, Verdict::regressed);
}

TEST(Pairs, AShortKernelAgainstItselfPassesThoughItScatters) {
  const auto verdict_on = [](const Build& b_build, double b_us) {
    Evidence a;
    Evidence b;
    for (int i = 0; i < 24; ++i) {
      a.add(process(8 + 0.3 * (i % 2), kOriginal.on(kOwnUs)));
      b.add(process(b_us + 0.3 * (1 - i % 2), b_build.on(kOwnUs)));
    }
    return judge_pairs(a, b, {}).verdict;
  };
  EXPECT_EQ(verdict_on(kOriginal, 8), Verdict::pass);
  EXPECT_EQ(verdict_on(kEdited, 8), Verdict::inconclusive);
  EXPECT_EQ(verdict_on(kOriginal, 8.5), Verdict::regressed);
}

TEST(Fingerprints, EachPartFollowsItsOwnChange) {
  const auto sampled = [](Digest code, std::uint64_t threads, std::uint64_t argument) {
    FakeDevice device;
    device.code = code;
    device.argument = argument;
    const auto body = [&] { device.launch(10, threads); };
    Measurement line;
    sample_gpu(device, {}, detail::Repeater<decltype(body)&>{body}, line);
    return parse_lines(to_line((line.name = "a", line)), "").lines.at(0).fingerprint.values;
  };
  const auto base = sampled(1, 1, 1);
  EXPECT_EQ(sampled(1, 1, 1), base);
  EXPECT_NE(sampled(2, 1, 1)[0], base[0]);
  EXPECT_EQ(sampled(1, 2, 1), (std::array{base[0], sampled(1, 2, 2)[1], base[2]}));
  EXPECT_NE(sampled(1, 2, 1)[1], base[1]);
  EXPECT_NE(sampled(1, 1, 2)[2], base[2]);
  EXPECT_EQ(sampled(0, 1, 1)[0], 0U);
}

TEST(Fingerprints, OnlyAnAddressesAlignmentCounts) {
  const auto digest = [](std::uint64_t word) {
    return digest_of_argument({reinterpret_cast<const char*>(&word), sizeof word},
                              [](std::uint64_t each) { return each >> 40 == 0x7f; });
  };
  EXPECT_EQ(digest(0x7f0000000200), digest(0x7f0000400000));
  EXPECT_NE(digest(0x7f0000000200), digest(0x7f0000000204));
  EXPECT_NE(digest(0x100000000200), digest(0x100000400000));
}

TEST(Fingerprints, DigestsAreTheSameInEveryRelease) {
  EXPECT_EQ(to_hex(digest_of("a text that is longer than four words of eight bytes")),
            "8e67f2a70e429c61");
  EXPECT_EQ(to_hex(digest_of({1, 2})), "3b59da7da602d966");
  EXPECT_EQ(parse_digest(to_hex(42)), 42U);
  EXPECT_EQ(parse_digest("version 3"), digest_of("version 3"));
}

TEST(Fingerprints, MachineCodeHoldsWhatAKernelCalls) {
#ifdef TEST_CUBIN
  std::string cubin = os::read_file(TEST_CUBIN);
  const auto before = read_cubin(cubin).functions;
  std::set<std::set<std::string>> affected;
  for (std::size_t at = sizeof(std::uint64_t) * 8; at < cubin.size(); at += 128) {
    cubin[at] ^= 1;
    std::set<std::string> changed;
    for (const auto& [name, function] : read_cubin(cubin).functions) {
      if (before.count(name) > 0 && before.at(name).code != function.code) changed.insert(name);
    }
    affected.insert(changed);
    cubin[at] ^= 1;
  }
  EXPECT_EQ(affected.count({"plain"}), 1U);
  EXPECT_EQ(affected.count({"_Z6helperv", "through_helper"}), 1U);
#else
  GTEST_SKIP() << "needs nvcc";
#endif
}

TEST(WorkCounters, CountTheBodyAloneOrSayWhyNot) {
  FakeDevice device;
  const auto body = [&] { device.launch(10, 1000); };
  const auto reset = [&] { device.launch(10, 7); };
  detail::Options options;
  options.reset = detail::Repeater<decltype(reset)&>{reset};
  Measurement counted;
  count_work(device, options, detail::Repeater<decltype(body)&>{body}, counted);
  EXPECT_EQ(counted.work[WorkCounter::instructions], std::vector<double>(3, 1000));

  device.counters_refusal = "this user may not profile the GPU";
  Measurement refused;
  count_work(device, options, detail::Repeater<decltype(body)&>{body}, refused);
  EXPECT_TRUE(empty(refused.work));
  EXPECT_EQ(refused.work_note, device.counters_refusal);
}

}  // namespace
}  // namespace paceline
