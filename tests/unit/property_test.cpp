#include <random>

#include "baseline/merge.hpp"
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
      run.back().gauges[kOperations] = operations;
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
      each.gauges[kLaunchCalls] = launch_calls;
      each.gauges[kWallInLaunches] = each.samples_us[Metric::wall][0] / enqueue_us;
      each.gauges[kPeakBytes] = peak_bytes;
      each.gauges[std::string(kCounter) + "steps"] = steps;
    }
    return run;
  }

  bool gauges_vary_ = false;

 private:
  std::mt19937 random_{GetParam()};
};

/// Lower is worse.
Verdict rank(Verdict verdict) { return verdict == Verdict::faster ? Verdict::skipped : verdict; }

TEST_P(Property, ReadingWhatWasWrittenGivesItBack) {
  Baseline baseline;
  baseline.device = any_text();
  for (int i = 0; i < 30; ++i) {
    Case& entry = baseline.cases[any_text()] = recorded(any_run(std::exp(between(-5, 15))));
    LogRow& given = entry.log.emplace_back();
    given.reason = any_text();
    given.from_us = between(1, 2);
    given.kind = entry.references[0].kind;
    given.values = entry.references[0].values;
    given.extra = {{"note", "[1,{\"a\":null}]"}};
  }
  make_ids_distinct(baseline);
  const Baseline read = parse_baseline(to_text(baseline), "file");
  EXPECT_EQ(to_text(read), to_text(baseline));
  for (const auto& [name, entry] : baseline.cases) {
    EXPECT_EQ(read.cases.at(name).references[0].values, entry.references[0].values);
    EXPECT_EQ(read.cases.at(name).log[0].reason, entry.log[0].reason);
  }

  Measurement line = process(between(1e-3, 1e9));
  line.name = any_text();
  const Measurement again = parse_lines(to_line(line), "file").lines.at(0);
  EXPECT_EQ(again.name, line.name);
  EXPECT_EQ(again.samples_us.values, line.samples_us.values);
  EXPECT_EQ(to_line(again), to_line(line));
}

TEST_P(Property, NoLineBeforeTheEvidenceIsLong) {
  const auto long_text = [&] {
    std::string text;
    while (text.empty() || chance(0.97)) text += any_text();
    return text;
  };
  gauges_vary_ = true;
  Baseline baseline;
  baseline.device = long_text();
  for (int i = 0; i < 30; ++i) {
    const double time_us = std::exp(between(-5, 15));
    const Case first = recorded(on_any_machine(time_us));
    UpdateRules rules = accepting(long_text().c_str());
    rules.consent.refresh = true;
    Case entry = planned(on_any_machine(2 * time_us), &first, rules).entry.value_or(first);
    entry.setup.sweep = {long_text(), long_text()};
    entry.former_names = {long_text(), long_text()};
    (chance(0.8) ? baseline.cases[long_text()]
                 : baseline.removed.emplace(long_text(), Case())->second) = entry;
  }
  make_ids_distinct(baseline);
  const std::string text = to_text(baseline);
  EXPECT_EQ(to_text(parse_baseline(text, "file")), text);
  const std::string head = text.substr(0, text.find("\n  \"evidence\""));
  for (const std::string_view line : split_lines(head)) ASSERT_LE(line.size(), 200U) << line;
}

TEST_P(Property, UpdatingTwiceIsUpdatingOnce) {
  for (int i = 0; i < 200; ++i) {
    const Case before = recorded(any_run(100));
    const std::vector<Measurement> run = any_run(between(80, 125));
    UpdateRules rules;
    if (chance(0.5)) rules.consent.reason = "why";
    rules.consent.refresh = chance(0.2);
    const Case once = planned(run, &before, rules).entry.value_or(before);
    ASSERT_EQ(text_of(planned(run, &once, rules).entry.value_or(once)), text_of(once))
        << "from " << text_of(before);
  }
}

TEST_P(Property, SlowerSamplesNeverGetABetterVerdict) {
  for (int i = 0; i < 100; ++i) {
    const Case entry = recorded(any_run(100));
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
    const Case entry = recorded(run(100, 0));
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
  const auto is_green = [](const std::vector<Measurement>& run, const Case& entry,
                           const Policy& policy) {
    return judged(run, &entry, policy).verdict >= Verdict::faster;
  };
  for (int trial = 0; trial < 24; ++trial) {
    gauges_vary_ = trial >= 12;
    double code_us = 100;
    std::vector<Case> history{recorded(on_any_machine(code_us))};
    for (int step = 0; step < 12; ++step) {
      const Case before = history.back();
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
      for (const Case& old : history)
        ASSERT_TRUE(is_explained(old, *update.entry)) << text_of(old) << story;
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

TEST_P(Property, AMergeKeepsEachReasonAndRaisesNothingWithoutOne) {
  const auto reasons_of = [](const Case& entry) {
    std::string all;
    for (const LogRow& row : entry.log) all += row.reason;
    return all;
  };
  for (int trial = 0; trial < 60; ++trial) {
    gauges_vary_ = trial >= 30;
    const Case base = recorded(on_any_machine(100));
    const auto branch = [&](const std::string& name) {
      Case entry = base;
      for (int step = 0; step < 3; ++step) {
        const UpdateRules rules =
            chance(0.3) ? accepting((name + std::to_string(step)).c_str()) : UpdateRules();
        entry = planned(on_any_machine(between(70, 120)), &entry, rules).entry.value_or(entry);
      }
      return entry;
    };
    const Case ours = branch("ours");
    const Case theirs = branch("theirs");
    const Case merged = merge(&base, ours, theirs);
    const std::string story = text_of(base) + text_of(ours) + text_of(theirs) + text_of(merged);
    ASSERT_EQ(reasons_of(merged), reasons_of(ours) + reasons_of(theirs)) << story;
    for (const Case* parent : {&base, &ours, &theirs})
      ASSERT_TRUE(is_explained(*parent, merged)) << story << text_of(*parent);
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
    const Case entry = recorded({kProcesses, before});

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
