// The run library on scripted processes, with real baseline files.

#include "builders.hpp"
#include "run/two_builds.hpp"
#include "run/updater.hpp"

namespace paceline {
namespace {

Measurement named(const char* name, double gpu_us, const Tweak& tweak = {}) {
  Measurement line = process(gpu_us, tweak);
  line.name = name;
  return line;
}

class Running : public testing::Test {
 protected:
  Running() {
    job.suite.name = "s";
    job.suite.baselines = folder.path();
    job.suite.command.arguments = {"unused"};
  }

  /// The nth process gives the nth output, and the last is repeated.
  MakeLaunch playing(const std::vector<Output>& outputs, const std::string& side = "") {
    return [=](const Suite&) {
      return [=, next = std::size_t{0}](const Order& order) mutable {
        const bool counts = order.task == Task::count_work;
        launches.push_back(side + (counts ? "work" : std::to_string(order.attempt)) + ":" +
                           join(order.wanted, ","));
        tries.push_back(order.sequel.tries);
        if (counts) return counted;
        return outputs[std::min(next++, outputs.size() - 1)];
      };
    };
  }

  std::map<std::string, Verdict> run_check(const std::vector<Output>& outputs, Cards cards = {}) {
    launches.clear();
    Baselines baselines;
    std::map<std::string, Verdict> verdicts;
    for (const CaseResult& result :
         Runner(baselines, playing(outputs), std::move(cards)).run(job, Goal::verdict))
      verdicts[full_name(result)] = result.verdict;
    return verdicts;
  }

  /// `meanwhile` runs after the cases were judged, and before they are written.
  std::vector<Change> run_update(const Output& output,
                                 const std::function<void()>& meanwhile = {}) {
    Baselines baselines;
    Runner runner(baselines, playing({output}));
    Updater updater({}, {}, runner, baselines);
    std::vector<CaseResult> results = runner.run(job, updater.goal());
    if (meanwhile) meanwhile();
    std::vector<Change> changes;
    for (const CaseUpdate& each : updater.update(job, std::move(results)))
      changes.push_back(each.update.change);
    return changes;
  }

  using Verdicts = std::map<std::string, Verdict>;
  using Launches = std::vector<std::string>;
  const Output usual{{named("a", 100), named("b", 100)}, {}};
  os::TemporaryFolder folder;
  Job job;
  Launches launches;
  std::vector<std::size_t> tries;  ///< Those that each launch expected to follow.
  Output counted;                  ///< What a process for the work counters gives.
};

TEST_F(Running, ARoundForOneOutlierStillExpectsTheTriesOfAll) {
  job.suite.framework = Framework::googletest;
  job.suite.command.arguments = {"false"};  // It lists no tests.
  job.tests = {"a", "b"};
  Baselines baselines;
  const Output odd{{named("a", 110), named("b", 100)}, {}};
  Runner(baselines, playing({odd, usual})).run(job, Goal::update);
  ASSERT_GT(launches.size(), kProcesses);
  EXPECT_EQ(launches[kProcesses], "0:a");
  EXPECT_EQ(tries[kProcesses], 2U);
}

TEST_F(Running, OnlyOpenCasesAreMeasuredAgain) {
  run_update(usual);
  EXPECT_EQ(launches.size(), kProcesses);
  EXPECT_EQ(run_check({{{named("a", 110), named("b", 100)}, {}}}),
            (Verdicts{{"s.a", Verdict::regressed}, {"s.b", Verdict::pass}}));
  EXPECT_EQ(launches, (Launches{"0:", "1:a", "2:a"}));
}

TEST_F(Running, WorkIsCountedToRecordAndForACaseThatIsNoPlainPass) {
  const auto can_count = [](Measurement& each) { each.counts_work = true; };
  const auto has_work = [](Measurement& each) { each.work = {{{{1e6}, {1e3}}}}; };
  const Output level{{named("a", 100, can_count), named("b", 100, can_count)}, {}};
  const Output slower{{named("a", 110, can_count), level.lines[1]}, {}};
  counted = {{named("a", 1, has_work), named("b", 1, has_work)}, {}};
  run_update(level);
  EXPECT_EQ(launches.size(), kProcesses + 1);
  EXPECT_EQ(launches.back(), "work:a,b");
  run_check({level});
  EXPECT_EQ(launches, Launches{"0:"});
  run_check({slower});
  EXPECT_EQ(launches, (Launches{"0:", "1:a", "2:a", "work:a"}));

  counted = {{}, {{Status::error, "it crashed"}}};
  EXPECT_EQ(run_check({slower}), (Verdicts{{"s.a", Verdict::regressed}, {"s.b", Verdict::pass}}));
}

TEST_F(Running, TheKindIsTheRunsAndNotTheCases) {
  run_update(usual);
  const auto after_a_free = [](Measurement& each) { each.canaries_us[Canary::read] = 99; };
  EXPECT_EQ(run_check({{{named("a", 105, after_a_free), named("b", 100)}, {}}}).at("s.a"),
            Verdict::regressed);

  // The entries of one CTest run.
  const Path shared = folder.path() / ".cards";
  job.tests = {"b"};
  run_check({{{named("b", 100)}, {}}}, Cards(shared));
  job.tests = {"a"};
  const Output slow{{named("a", 105, after_a_free)}, {}};
  EXPECT_EQ(run_check({slow}, Cards(shared)).at("s.a"), Verdict::regressed);
  EXPECT_EQ(run_check({slow}).at("s.a"), Verdict::inconclusive);
}

TEST_F(Running, WhatAProcessLeftOutSaysSo) {
  run_update(usual);
  const Output only_a{{named("a", 100)}, {}};
  EXPECT_EQ(run_check({only_a}).at("s.b"), Verdict::missing);
  EXPECT_EQ(run_check({{only_a.lines, {{Status::error, "it crashed"}}}}),
            (Verdicts{{"s", Verdict::error}, {"s.a", Verdict::pass}, {"s.b", Verdict::error}}));
  EXPECT_EQ(run_check({{{named("a", 100), named("b", 110)}, {}}, only_a}).at("s.b"),
            Verdict::error);

  Measurement on_host = named("h", 1);
  on_host.device.name = "Test CPU";
  on_host.samples_us[Metric::gpu].clear();
  EXPECT_EQ(run_check({{{on_host}, {}}}).at("s.a"), Verdict::unavailable);
}

TEST_F(Running, TwoSpellingsOfADeviceAreOne) {
  run_update(usual);
  const auto respelt = [](Measurement& each) { each.device.name = "test  gpu"; };
  EXPECT_EQ(run_check({{{named("a", 100), named("b", 100, respelt)}, {}}}),
            (Verdicts{{"s.a", Verdict::pass}, {"s.b", Verdict::pass}}));
}

TEST_F(Running, AnUpdateThatCameSecondIsJudgedByTheFirst) {
  const Output slower{{named("a", 200), named("c", 100)}, {}};
  EXPECT_EQ(run_update(slower, [&] { run_update(usual); }),
            (std::vector{Change::refused, Change::added}));
  EXPECT_EQ(load_baseline(folder.path() / "test-gpu/s.json").cases.size(), 3U);
}

TEST_F(Running, TwoBuildsTakeTurnsInTheSameLoop) {
  const Output slower{{named("a", 101), named("b", 100)}, {}};
  const auto results = run_pairs({job, job}, {playing({usual}, "A"), playing({slower}, "B")}, {});
  EXPECT_EQ(results.at(0).result.verdict, Verdict::regressed);
  EXPECT_EQ(results.at(1).result.verdict, Verdict::pass);
  EXPECT_EQ(launches.size(), 16U);
  launches.resize(4);
  EXPECT_EQ(launches, (Launches{"A0:", "B0:", "B1:a,b", "A1:a,b"}));
}

TEST(Selecting, ANameTakesNoLabelAndNoSibling) {
  const Selection one({}, {"s.A.B"});
  EXPECT_TRUE(one.matches("s", "A.B"));
  EXPECT_FALSE(one.matches("s", "A.B/other"));
  EXPECT_FALSE(one.takes_test("s", "A.B"));
  EXPECT_TRUE(Selection({}, {"s.A.B/x"}).may_select_from("s", "A.B", false));
  EXPECT_HAS(error_of([&] { one.expect({{"s.A.C"}}); }), "--case s.A.B names no case");
}

TEST(Suites, OneListOfOptionsSaysAllThatDiffersFromTheDefaults) {
  Suite suite;
  suite.name = "s";
  suite.baselines = "b";
  suite.host = false;
  suite.tolerance_percent = 0.125;
  suite.command = {{"program"}, {"A=1"}, "there", 30};
  EXPECT_EQ(join(options_of(suite), " "),
            "--baselines b --suite s --env A=1 --working-directory there --timeout 30 --gpu "
            "--tolerance 0.125");
}

}  // namespace
}  // namespace paceline
