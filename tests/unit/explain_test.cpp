#include "builders.hpp"
#include "judge/pairs.hpp"
#include "report/advice.hpp"
#include "report/changes.hpp"
#include "report/documents.hpp"
#include "report/pairs.hpp"
#include "report/terminal.hpp"
#include "report/text.hpp"
#include "report/updates.hpp"

namespace paceline {
namespace {

using Lines = std::vector<std::string>;

/// A case whose kernel takes 100 us, before and after an edit. The edit applies on top of `before`.
struct Edit {
  Tweak before;
  Tweak after;

  std::vector<Measurement> edited() const {
    return seven({100}, [&](Measurement& each) {
      if (before) before(each);
      if (after) after(each);
    });
  }

  CaseResult checked() const {
    const Case entry = recorded(seven({100}, before));
    CaseResult result = judged(edited(), &entry);
    result.suite = "s";
    result.name = "Case";
    return result;
  }

  UpdateRow updated(const UpdateRules& rules = {}) const {
    const Case entry = recorded(seven({100}, before));
    return describe_update(checked(), planned(edited(), &entry, rules), rules.consent);
  }

  std::string compared() const {
    Evidence a;
    Evidence b;
    for (int pair = 0; pair < 8; ++pair) {
      a.add(process(100, before));
      b.add(edited().front());
    }
    Results results;
    CaseResult& result = results.cases.emplace_back(judge_pairs(a, b, {}));
    result.evidence = b;
    const std::optional<Lead> lead = explain_pairs(result, a);
    return describe_ratios(results, {lead}, false);
  }
};

Results run_of(const CaseResult& result) {
  Results results;
  results.cases = {result};
  return results;
}

Lines row_of(const CaseResult& result) {
  const Lines cells = results_grid(run_of(result)).rows.front().cells;
  return {cells.begin() + 1, cells.begin() + 5};
}

Lines advice_on(CaseResult result) {
  advise(result, {"paceline", {}, {}}, {});
  return result.advice;
}

/// The details, without the last line, which names the baseline.
Lines causes_in(const CaseResult& result) {
  EXPECT_EQ(result.verdict, Verdict::regressed);
  return {result.details.begin(), result.details.end() - 1};
}

Tweak gauged(const char* gauge, double value) {
  return [=](Measurement& each) { each.gauges[gauge] = value; };
}

/// A call of that length, on a host where a launch takes 5 us.
void take(Measurement& each, double wall_us) {
  each.samples_us[Metric::wall] = {wall_us};
  each.gauges[kWallInLaunches] = wall_us / 5;
}

Tweak taking(double wall_us) {
  return [=](Measurement& each) { take(each, wall_us); };
}

void upload(Measurement& each, double bytes, double time_us) {
  each.gauges[kTransferBytes] = bytes;
  each.samples_us[Metric::transfer] = {time_us};
  take(each, 120 + time_us);
}

TEST(Excesses, NameTheirFigureEverywhere) {
  const Edit edit{gauged(kPeakBytes, 16e6), gauged(kPeakBytes, 4e9)};
  const std::string said =
      "peak device memory 4.00 GB, baseline 16.0 MB (+24900.0%, limit 17.6 MB), in 7 of 7 "
      "processes";
  const CaseResult result = edit.checked();
  EXPECT_EQ(headline(result), said);
  EXPECT_EQ(row_of(result), (Lines{"peak memory 4.00 GB", "16.0 MB", "+24900.0%", "+10.0%"}));
  EXPECT_HAS(junit_report(run_of(result)), "message=\"regressed: " + said);
  EXPECT_HAS(markdown_report(run_of(result)), said);
  EXPECT_HAS(csv_report(run_of(result)), ",7,120,peak_bytes,4000000000,16000000,17600000,7,,\n");
  EXPECT_HAS(bencher_report(run_of(result)), R"(, "peak_bytes": {"value": 4000000000}})");
  EXPECT_HAS(cdash_measurements(run_of(result)), "\"Case (peak_bytes)\">4000000000<");
  EXPECT_EQ(edit.updated().note, said);
  EXPECT_EQ(edit.updated(accepting()).note, "peak memory 16.0 MB -> 4.00 GB");
  EXPECT_HAS(edit.compared(), "peak memory 16.0 MB  4.00 GB");
  EXPECT_HAS(edit.compared(), "peak device memory 4.00 GB, baseline 16.0 MB");
}

TEST(Excesses, BothTailsAreOneCause) {
  const auto every_fourth = [](double slow_us) {
    return [=](Measurement& each) {
      each.cpu_wait_percent = 0;
      each.samples_us[Metric::gpu] = {100, 100, 100, slow_us, 100, 100, 100, slow_us, slow_us};
      each.samples_us[Metric::wall] = each.samples_us[Metric::gpu];
      for (double& time_us : each.samples_us[Metric::wall]) time_us += 20;
    };
  };
  const CaseResult result = Edit{every_fourth(100), every_fourth(1000)}.checked();
  EXPECT_EQ(std::count_if(result.findings.begin(), result.findings.end(),
                          std::mem_fn(&Finding::is_excess)),
            2);
  EXPECT_EQ(headline(result),
            "some calls are much slower: mean gpu 325 us, baseline 100 us (+225.0%, limit 125 us), "
            "in 7 of 7 processes");
  EXPECT_EQ(causes_in(result), Lines());
}

TEST(Excesses, ALeakExplainsAPeakOfItsOwnSizeAndNoLarger) {
  const auto memory = [](double leaked, double peak) {
    return [=](Measurement& each) {
      each.gauges[kLeakedBytes] = leaked;
      each.gauges[kPeakBytes] = peak;
    };
  };
  const CaseResult result = Edit{memory(0, 0), memory(2e6, 2e6)}.checked();
  EXPECT_EQ(
      headline(result),
      "each call leaks device memory: 2.00 MB, baseline 0 B (limit 0 B), in 7 of 7 processes");
  EXPECT_EQ(causes_in(result), Lines());
  EXPECT_EQ(row_of(result), (Lines{"leaked 2.00 MB", "0 B", "n/a", "0 B"}));
  EXPECT_EQ((Edit{memory(0, 0), memory(2e6, 9e6)}.checked().cause),
            "each call leaks device memory; peak device memory rose");
}

TEST(Excesses, ALargerUploadIsNotBlamedOnTheHostOrOnPinning) {
  const auto pageable = [](double bytes, double time_us) {
    return [=](Measurement& each) {
      upload(each, bytes, time_us);
      each.traits[Trait::pageable_bytes] = bytes;
    };
  };
  const CaseResult result = Edit{pageable(16e6, 360), pageable(22e6, 495)}.checked();
  EXPECT_EQ(headline(result),
            "copied between host and device: 22.0 MB, baseline 16.0 MB (+37.5%, limit 17.6 MB), in "
            "7 of 7 processes");
  EXPECT_EQ(causes_in(result), Lines());
}

TEST(Excesses, CountersAndTheFirstCall) {
  const auto counted = [](double value) {
    return [=](Measurement& each) { each.gauges["counter:arena"] = value; };
  };
  EXPECT_EQ(headline(Edit{counted(4096), counted(4097)}.checked()),
            "counter \"arena\" 4097, baseline 4096 (+0.0%, limit 4096), in 7 of 7 processes");
  const Tweak first = gauged(kFirstCall, 5e3);
  EXPECT_HAS(headline(Edit{first, gauged(kFirstCall, 305e3)}.checked()),
             "the first call takes 305 ms, baseline 5.00 ms");
  EXPECT_HAS(
      headline(Edit{first, [](Measurement& each) { each.gauges = {}; }}.checked()),
      "nothing measured first_call(), which the baseline gates; the test may have dropped it");
}

TEST(Excesses, AnInconclusiveOneSaysWhy) {
  const CaseResult result = Edit{
      taking(700), [](Measurement& each) {
        take(each, 900);
        each.cpu_wait_percent = 50;
      }}.checked();
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_EQ(headline(result),
            "wall 900 us, baseline 700 us on this host (+28.6%, limit 840 us), but the CPU is "
            "shared: the test waited for a core 50% of the time");
}

TEST(Excesses, AMemoryBudgetIsInBytes) {
  const auto limited = [](const Number& peak) {
    return headline(judged(seven({100},
                                 [&](Measurement& each) {
                                   each.limits.max_memory_bytes = 64 << 20;
                                   each.gauges[kPeakBytes] = peak;
                                 }),
                           nullptr));
  };
  EXPECT_EQ(limited(80e6),
            "peak device memory 80.0 MB is 12.9 MB over max_memory(67108864), which is 67.1 MB");
  const CaseResult uncounted =
      Edit{{}, [](Measurement& each) { each.limits.max_memory_bytes = 1000; }}.checked();
  EXPECT_EQ(headline(uncounted),
            "max_memory(1000) cannot be checked: nothing counted the peak device memory");
}

TEST(Gauges, ThoseThatABaselineLacksAreNamedOnceForARun) {
  const Edit edit{{}, gauged(kPeakBytes, 16e6)};
  Results results = run_of(edit.checked());
  EXPECT_HAS(describe_run(results, {}), "Not gated in 1 case until");
  EXPECT_EQ(advice_on(edit.checked()), Lines());
  results.cases.push_back(results.cases[0]);
  EXPECT_EQ(closing_lines(results),
            (Lines{"2 cases: 2 pass.", "A typical pass catches +3.0%, and the widest +3.0%.",
                   "Not gated in 2 cases until a plain `paceline update`: peak device memory."}));
  EXPECT_EQ(edit.updated().note, "now gated: peak device memory");
}

TEST(ManyCases, ASummaryNamesOnlyTheWidestBands) {
  Results results;
  for (int percent = 10; percent < 30; ++percent) {
    CaseResult& result = results.cases.emplace_back(Edit{}.checked());
    result.name = std::to_string(percent);
    result.too_noisy = true;
    result.smallest_slowdown_percent = percent;
  }
  EXPECT_EQ(closing_lines(results).back(),
            "Too noisy or too short to guard much: s.29 (catches only +29%), s.28 (catches only "
            "+28%), s.27 (catches only +27%), and 17 more.");
}

TEST(ManyCases, AnUpdateCountsRoutineRowsAndListsTheOthers) {
  std::vector<UpdateRow> rows;
  for (int i = 0; i < 1000; ++i) {
    const Change change = i < 980 ? Change::added : Change::accepted;
    rows.push_back({"s." + std::to_string(i), {}, change, {}, {}, i == 500 ? "odd" : "", {}});
  }
  const std::string text = describe_updates(rows, {}, {});
  EXPECT_HAS(text, "s.9           added\nand 969 more  added\ns.500         added     odd\n");
  EXPECT_HAS(text, "s.999         accepted\n");
  EXPECT_HAS(text, "1000 cases: 20 accepted, 980 added.");
  EXPECT_EQ(split_lines(text).size(), 36U);
  Printing verbose;
  verbose.verbose = true;
  EXPECT_EQ(split_lines(describe_updates(rows, {}, verbose)).size(), 1004U);
}

TEST(Gauges, OneThatFellCanBeLockedIn) {
  const Edit edit{gauged(kPeakBytes, 64e6), gauged(kPeakBytes, 16e6)};
  EXPECT_EQ(edit.checked().details,
            Lines{"less than the baseline allows: peak device memory 64.0 MB -> 16.0 MB"});
  EXPECT_EQ(advice_on(edit.checked()), Lines{"To lock the gain in: paceline update --case s.Case"});
  EXPECT_EQ(edit.updated().note, "tightened: peak device memory 64.0 MB -> 16.0 MB");
}

TEST(WholeCall, LeadsWhereMostOfItIsTheHosts) {
  const Edit same{taking(4900), {}};
  EXPECT_EQ(headline(same.checked()),
            "wall 4.90 ms, baseline 4.90 ms (+0.0%, limit +20.0%); catches +20.0% of the whole "
            "call, +3.0% of gpu (100 us)");
  EXPECT_EQ(row_of(same.checked()), (Lines{"wall 4.90 ms", "4.90 ms", "+0.0%", "+20.0%"}));
  EXPECT_EQ(same.checked().findings.front().gauge, kGpu);
  EXPECT_HAS(csv_report(run_of(same.checked())), ",pass,gpu,100,100,103,,,7,4900,,,,,,,\n");
  EXPECT_HAS(same.compared(), "wall 4.90 ms  4.90 ms");
  EXPECT_EQ(row_of(Edit{taking(190), {}}.checked()).front(), "100 us");
}

TEST(WholeCall, ASlowerHostIsOneCauseWhicheverGatesSeeIt) {
  const CaseResult gated = Edit{taking(4900), taking(8300)}.checked();
  EXPECT_EQ(
      headline(gated),
      "wall 8.30 ms, baseline 4.90 ms on this host (+69.4%, limit 5.88 ms), in 7 of 7 processes");
  EXPECT_EQ(causes_in(gated), Lines{"3.40 ms more is spent on the host, or waiting for it"});
  const CaseResult banded = Edit{taking(4900), taking(14900)}.checked();
  EXPECT_EQ(causes_in(banded), Lines{"10.0 ms more is spent on the host, or waiting for it"});
  EXPECT_EQ(banded.cause, gated.cause);
  EXPECT_EQ((Edit{taking(4900), taking(14900)}.updated(accepting()).note),
            "wall 4.90 ms -> 14.9 ms");
}

/// The edit changes a trait, and makes the call 200 us longer.
Edit losing(Trait trait, const Number& before, const Number& after) {
  return {[=](Measurement& each) {
            upload(each, 16e6, 300);
            each.gauges[kPeakBytes] = 64e6;
            each.gauges[kLaunchCalls] = 1;
            each.traits[trait] = before;
          },
          [=](Measurement& each) {
            take(each, 620);
            if (trait == Trait::graph_launches) each.gauges[kLaunchCalls] = 100;
            each.traits[trait] = after;
          }};
}

TEST(Causes, ALostTraitIsNamedInPlaceOfTheHost) {
  for (const auto& [edit, line] : std::vector<std::pair<Edit, std::string>>{
           {losing(Trait::pool_threshold_bytes, 1.8446744073709552e19, 0),
            "a memory pool's release threshold fell: unlimited -> 0 B, so the 64.0 MB of a call go "
            "back to the driver each time"},
           {losing(Trait::graph_launches, 1, 0),
            "a graph became single launches: launch calls 1 -> 100"},
           {losing(Trait::pageable_bytes, 0, 16e6),
            "pinned memory became pageable: pageable copies 0 B -> 16.0 MB in each call"},
           {losing(Trait::early_launches, 39, 0),
            "kernels lost their programmatic dependent launch: 39 started early in each call, and "
            "now 0"},
           {losing(Trait::copy_overlap_us, 190, 0),
            "a copy and a kernel stopped overlapping: they ran side by side for 190 us, and now "
            "for 0 us"}}) {
    EXPECT_EQ(causes_in(edit.checked()), Lines{line});
    EXPECT_HAS(edit.compared(), line);
    EXPECT_FALSE(contains(edit.compared(), "spent on the host"));
  }
}

TEST(Causes, ATraitThatIsAbsentOrHarmlessProvesNothing) {
  for (const Edit& edit :
       {losing(Trait::pageable_bytes, {}, 16e6), losing(Trait::copy_overlap_us, 190, {}),
        losing(Trait::copy_overlap_us, 190, 170), losing(Trait::pool_threshold_bytes, 1e9, 1e8)})
    EXPECT_EQ(causes_in(edit.checked()),
              Lines{"200 us more is spent on the host, or waiting for it"});
}

TEST(Causes, ALaunchMoreIsCountedOnce) {
  const auto launching = [](double launches) {
    return [=](Measurement& each) {
      for (const char* count : {kOperations, kLaunches, kLaunchCalls})
        each.gauges[count] = launches;
    };
  };
  EXPECT_EQ((Edit{launching(3), launching(4)}.checked().details),
            Lines{"in each call: launches 3 -> 4"});
}

Tweak running(const std::vector<std::pair<std::string, double>>& kernels, double gpu_us = 100) {
  return [=](Measurement& each) {
    each.samples_us[Metric::gpu] = {gpu_us};
    each.kernels.clear();
    for (const auto& [name, time_us] : kernels)
      each.kernels.push_back({name, 1, time_us, {}, {}, {}, {}, {}, {}});
  };
}

TEST(Causes, OneSlowerKernelOfManyLeads) {
  const CaseResult result = Edit{running({{"big", 97}, {"small<2>", 2.5}, {"tiny", 0.5}}),
                                 running({{"big", 97}, {"small<2>", 4.6}, {"tiny", 1}}, 102.6)}
                                .checked();
  EXPECT_EQ(headline(result),
            "kernel small<2> is slower: 4.60 us, baseline 2.50 us (+84.0%, limit 4.50 us), in 7 of "
            "7 processes");
  EXPECT_EQ(result.cause, "small is slower");
}

TEST(Causes, ANewWaitNamesItsCallAndNoOlderOne) {
  const Site older{kWaits, "cudaStreamSynchronize", "finish", "ops.py:7", 2};
  const auto waiting = [](double waits, const std::vector<Site>& sites) {
    return [=](Measurement& each) {
      each.gauges[kWaits] = waits;
      each.sites = sites;
    };
  };
  Site shifted = older;
  shifted.place = "ops.py:9";
  const Edit edit{waiting(2, {older}),
                  waiting(3, {shifted, {kWaits, "cudaFree", "rank", "thrust::sort", 1}})};
  const std::string said =
      "the host waits for the GPU more often: 3, baseline 2 (+50.0%, limit 2), in 7 of 7 "
      "processes; from cudaFree in rank (thrust::sort)";
  EXPECT_EQ(headline(edit.checked()), said);
  EXPECT_HAS(edit.compared(), "from cudaFree in rank (thrust::sort)");
  EXPECT_EQ(headline(judged(seven({100},
                                  [&](Measurement& each) {
                                    waiting(2, {older})(each);
                                    each.limits.no_synchronization = true;
                                  }),
                            nullptr)),
            "waits: 2 in each call, and the test says no_synchronization(); from "
            "cudaStreamSynchronize in finish (ops.py:7)");
}

TEST(Causes, ALeakIsNoGainAndExplainsTheHeapThatItTakes) {
  const auto leaking = [](double bytes) {
    return [=](Measurement& each) {
      each.gauges[kLeakedPinned] = each.gauges[kLeakedHeap] = bytes;
      take(each, bytes > 0 ? 120 : 1200);
    };
  };
  const CaseResult result = Edit{leaking(0), leaking(4096)}.checked();
  EXPECT_EQ(result.verdict, Verdict::regressed);
  EXPECT_EQ(result.cause, "each call leaks pinned memory");
}

TEST(Causes, KernelsThatAnOldBaselineAddedUpNeitherVanishNorAppear) {
  Case entry = recorded(seven({100}, running({{"a", 50}, {"b", 30}, {"c", 20}})));
  std::vector<Kernel>& old = entry.references.front().kernels;
  old[0].name = "box<...>";
  old[0].launches = 2;
  old[1].name = "each<step(int) {lambda(int)#1}>";
  old[2].name = "_ZN2ns3boxIZNS_4sortEvEUlvE_" + std::string(1100, 'i') + "EEvv";
  const Tweak now = running({{"box<...> [scan]", 20},
                             {"box<...> [reduce]", 40},
                             {"each<...> [step]", 30},
                             {"box<...> [sort]", 20}},
                            110);
  EXPECT_EQ(causes_in(judged(seven({100}, now), &entry)),
            Lines{"box<...>   50.0 us -> 60.0 us (+20.0%)"});
  EXPECT_EQ(
      causes_in(Edit{running({{"box<...> [sort]", 100}}), running({{"box<...> [scan]", 110}}, 110)}
                    .checked()),
      (Lines{"box<...> [scan]   appeared, 110 us", "box<...> [sort]   vanished, was 100 us"}));
}

}  // namespace
}  // namespace paceline
