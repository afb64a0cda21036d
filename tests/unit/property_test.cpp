#include <random>

#include "baseline/rise.hpp"
#include "builders.hpp"
#include "judge/pairs.hpp"

namespace paceline {
namespace {

class Property : public testing::TestWithParam<unsigned> {
 protected:
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(random_()) / 0x1p32;
  }
  bool chance(double share) { return between(0, 1) < share; }

  std::string any_text() {
    static const std::vector<std::string> pieces{"a",    " ", "\"", "\\", "/", "\n",
                                                 "\x01", "µ", "<",  "{",  "😀", "c:\\hello"};
    std::string text = "n";
    while (chance(0.8)) text += pieces[random_() % pieces.size()];
    return text;
  }

  /// Seven processes around a time, with noise, and at times a second mode or a disturbance.
  std::vector<Measurement> any_run(double around_us) {
    const double noise = between(0, 0.04);
    const double slow_share = chance(0.2) ? 0.5 : 0;
    const bool other_kind = chance(0.2);
    const double operations = chance(0.2) ? 2 : 1;
    std::vector<Measurement> run;
    while (run.size() < kProcesses) {
      run.push_back(
          process(around_us * between(1 - noise, 1 + noise) * (chance(slow_share) ? 1.5 : 1)));
      run.back().counts[Count::operations] = operations;
      run.back().canaries_us[Canary::launch] = between(4.5, 6);
      if (other_kind) slow_kind(run.back());
    }
    if (chance(0.2)) share_gpu(run[random_() % kProcesses]);
    return run;
  }

  /// The same on one of four kinds of card, at one of two clocks, with any overhead.
  std::vector<Measurement> on_any_machine(double code_us) {
    const auto kind = static_cast<double>(random_() % 4);
    const double clock = chance(0.2) ? 0.95 : 1;
    const double overhead_us = between(10, 45);
    const bool has_gauges = gauges_vary_ && chance(0.95);
    const double launch_calls = chance(0.5) ? 1 : 20;
    const double enqueue_us = between(4.5, 7);
    const double peak_bytes = between(80e6, 100e6);
    const double steps = chance(0.85) ? 10 : 9;
    std::vector<Measurement> run = any_run(code_us * (1 + 0.02 * kind) / clock);
    for (Measurement& each : run) {
      each.canaries_us[Canary::read] = 87 * (1 + 0.015 * kind);
      each.canaries_us[Canary::random] = 62;
      each.sm_mhz = 1980 * clock;
      each.samples_us[Metric::wall] = {each.samples_us[Metric::gpu][0] +
                                       overhead_us * between(1, 1.1)};
      if (!has_gauges) continue;
      each.counts[Count::launch_calls] = launch_calls;
      each.gauges[Gauge::wall_in_launches] = each.samples_us[Metric::wall][0] / enqueue_us;
      each.gauges[Gauge::peak_bytes] = peak_bytes;
      each.gauges.counters["steps"] = steps;
    }
    return run;
  }

  bool gauges_vary_ = false;

 private:
  std::mt19937 random_{GetParam()};
};

/// Lower is worse.
Verdict rank(Verdict verdict) { return verdict == Verdict::faster ? Verdict::skipped : verdict; }

std::string text_of(const Entry& entry) { return to_text(Baseline{"gpu", {{"a", entry}}, {}, {}}); }

TEST_P(Property, ReadingWhatWasWrittenGivesItBack) {
  Baseline baseline;
  baseline.device = any_text();
  for (int i = 0; i < 30; ++i) {
    Entry& entry = baseline.cases[any_text()] = recorded(any_run(std::exp(between(-5, 15))));
    Acceptance& given = entry.accepted.emplace_back();
    given.reason = any_text();
    given.from_us = between(1, 2);
    given.limits = limits(entry);
    given.extra = {{"note", "[1,{\"a\":null}]"}};
  }
  const Baseline read = parse_baseline(to_text(baseline), "file");
  EXPECT_EQ(to_text(read), to_text(baseline));
  for (const auto& [name, entry] : baseline.cases) {
    EXPECT_EQ(read.cases.at(name).references[0].medians_us.values,
              entry.references[0].medians_us.values);
    EXPECT_EQ(read.cases.at(name).accepted[0].reason, entry.accepted[0].reason);
  }

  Measurement line = process(between(1e-3, 1e9));
  line.name = any_text();
  const Measurement again = parse_lines(to_line(line), "file").lines.at(0);
  EXPECT_EQ(again.name, line.name);
  EXPECT_EQ(again.samples_us.values, line.samples_us.values);
  EXPECT_EQ(to_line(again), to_line(line));
}

TEST_P(Property, UpdatingTwiceIsUpdatingOnce) {
  for (int i = 0; i < 200; ++i) {
    const Entry before = recorded(any_run(100));
    const std::vector<Measurement> run = any_run(between(80, 125));
    UpdateRules rules;
    if (chance(0.5)) rules.consent.reason = "why";
    rules.consent.refresh = chance(0.2);
    const Entry once = planned(run, &before, rules).entry.value_or(before);
    ASSERT_EQ(text_of(planned(run, &once, rules).entry.value_or(once)), text_of(once))
        << "from " << text_of(before);
  }
}

TEST_P(Property, SlowerSamplesNeverGetABetterVerdict) {
  for (int i = 0; i < 100; ++i) {
    const Entry entry = recorded(any_run(100));
    std::vector<Measurement> run = any_run(80);
    const Policy policy{{}, chance(0.5) ? Sequence::given : Sequence::confirming};
    Verdict last = Verdict::faster;

    for (int step = 0; step < 30; ++step) {
      const Verdict verdict = judged(run, &entry, policy).verdict;
      ASSERT_LE(rank(verdict), rank(last)) << "trial " << i << ", step " << step;
      last = verdict;
      for (Measurement& each : run) {
        const double more_us = 0.03 * each.samples_us[Metric::gpu][0];
        each.samples_us[Metric::gpu][0] += more_us;
        each.samples_us[Metric::wall][0] += more_us;
      }
    }
  }
}

// How many processes a check takes depends on its first, so this holds for a case with one mode.
TEST_P(Property, ASlowerCaseNeverGetsABetterVerdictFromACheck) {
  for (int i = 0; i < 100; ++i) {
    std::vector<double> noise(2 * kProcesses);
    std::generate(noise.begin(), noise.end(), [&] { return between(0.985, 1.015); });
    const auto run = [&](double time_us, std::size_t first) {
      std::vector<double> times(kProcesses);
      std::generate(times.begin(), times.end(), [&] { return time_us * noise[first++]; });
      return seven(times);
    };
    const Entry entry = recorded(run(100, 0));
    Verdict last = Verdict::faster;
    for (int tenths = 930; tenths < 1080; tenths += 5) {
      const Verdict verdict = check(run(tenths / 10.0, kProcesses), &entry).verdict;
      ASSERT_LE(rank(verdict), rank(last)) << "trial " << i << " at " << tenths;
      last = verdict;
    }
    EXPECT_EQ(last, Verdict::regressed);
  }
}

// tests/tool/test_laws.py plays the same through the command line, with every verb.
TEST_P(Property, NoPlainUpdateTurnsARunGreenAndDiffAcceptsEveryUpdate) {
  const auto is_green = [](const std::vector<Measurement>& run, const Entry& entry,
                           const Policy& policy) {
    return judged(run, &entry, policy).verdict >= Verdict::faster;
  };
  for (int trial = 0; trial < 24; ++trial) {
    gauges_vary_ = trial >= 12;
    double code_us = 100;
    std::vector<Entry> history{recorded(on_any_machine(code_us))};
    for (int step = 0; step < 12; ++step) {
      const Entry before = history.back();
      code_us *= chance(0.3) ? between(0.8, 1.08) : 1;
      UpdateRules rules = chance(0.2) ? accepting(std::to_string(step).c_str()) : UpdateRules();
      rules.consent.refresh = chance(0.1);
      const std::vector<Measurement> given = on_any_machine(code_us);
      const Update update = planned(given, &before, rules);
      if (!update.entry) continue;
      if (update.change != Change::accepted) {
        ASSERT_TRUE(is_green(given, *update.entry, {})) << "an update made its own run fail";
      }
      const std::string story = text_of(before) + text_of(*update.entry);
      for (const Entry& old : history)
        ASSERT_FALSE(unexplained_rise(old, *update.entry)) << text_of(old) << story;
      for (int probe = 0; probe < 12 && update.change != Change::accepted; ++probe) {
        const Policy policy{chance(0.5) ? Number(between(0, 10)) : Number(), Sequence::confirming};
        const std::vector<Measurement> run = on_any_machine(code_us * between(1, 1.12));
        ASSERT_LE(is_green(run, *update.entry, policy), is_green(run, before, policy))
            << story << to_line(run[0]);
      }
      history.push_back(*update.entry);
    }
  }
}

TEST_P(Property, AReferenceBuildFailsWhatABaselineFails) {
  for (int round = 0; round < 20; ++round) {
    Measurement before = process(between(1, 300));
    Times& times = before.samples_us;
    if (chance(0.4)) times[Metric::gpu].clear();
    if (chance(0.5)) times[Metric::transfer] = {between(1, 300)};
    times[Metric::wall] = {busy_us(before) + between(1, 60)};
    if (chance(0.4)) before.limits.tolerance_percent = between(0.5, 60);
    if (chance(0.2)) before.limits.wall_tolerance_percent = between(1, 60);
    Policy policy;
    if (chance(0.3)) policy.tolerance_percent = between(0.5, 60);
    const std::vector<Measurement> a(kMostPairs, before);
    const Entry entry = recorded({kProcesses, before});

    for (const Metric metric : every<Metric>()) {
      if (times[metric].empty()) continue;
      Measurement after = before;
      do {
        const double more_us = after.samples_us[metric][0] * 0.02;
        after.samples_us[metric][0] += more_us;
        if (metric != Metric::wall) after.samples_us[Metric::wall][0] += more_us;
      } while (check({kProcesses, after}, &entry, policy).verdict != Verdict::regressed);
      const std::vector<Measurement> b(kMostPairs, after);
      EXPECT_EQ(judge_pairs({a, {}}, {b, {}}, {policy.tolerance_percent, Question::gate}).verdict,
                Verdict::regressed)
          << name_of(metric);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Property, testing::Range(1U, 6U));

}  // namespace
}  // namespace paceline
