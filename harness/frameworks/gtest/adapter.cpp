#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "paceline/detail/run.hpp"
#include "paceline/paceline.hpp"

namespace paceline {
namespace {

using detail::Ending;

std::string name_of(const testing::TestInfo& test) {
  return std::string(test.test_suite_name()) + "." + test.name();
}

std::vector<std::string> list_tests(bool only_those_that_run) {
  const testing::UnitTest& unit = *testing::UnitTest::GetInstance();
  std::vector<std::string> names;
  for (int i = 0; i < unit.total_test_suite_count(); ++i) {
    const testing::TestSuite& suite = *unit.GetTestSuite(i);
    for (int j = 0; j < suite.total_test_count(); ++j) {
      const testing::TestInfo& test = *suite.GetTestInfo(j);
      if (!only_those_that_run || test.should_run()) names.push_back(name_of(test));
    }
  }
  return names;
}

void skip(const std::string& reason) { GTEST_SKIP() << reason; }

void fail(const std::string& reason) { ADD_FAILURE_AT(nullptr, -1) << reason; }

void stop_test(Ending ending, const std::string& reason) {
  (ending == Ending::skipped ? skip : fail)(reason);
  // GTEST_SKIP in a helper does not stop the test. This does, and GoogleTest adds nothing to it.
  throw testing::AssertionException(
      {testing::TestPartResult::kFatalFailure, "", 0, reason.c_str()});
}

/// The first message that says why the test ended as it did.
std::string reason_for(const testing::TestResult& result) {
  for (int i = 0; i < result.total_part_count(); ++i) {
    const testing::TestPartResult& part = result.GetTestPartResult(i);
    if (result.Failed() ? !part.failed() : !part.skipped()) continue;
    if (part.skipped() || part.file_name() == nullptr) return part.summary();
    return "assertion failed at " + std::string(part.file_name()) + ":" +
           std::to_string(part.line_number()) + ": " + part.summary();
  }
  return {};
}

class Listener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override { detail::begin_test(name_of(test)); }

  void OnTestEnd(const testing::TestInfo& test) override {
    const testing::TestResult& result = *test.result();
    const Ending ending =
        result.Failed() ? Ending::failed : (result.Skipped() ? Ending::skipped : Ending::passed);
    const std::string fault = detail::end_test(ending, reason_for(result));
    if (!fault.empty()) fail(fault);
  }
};

/// An environment is set up only when tests run, so listing them never touches CUDA.
class Machine : public testing::Environment {
  void SetUp() override {
    const std::string obstacle = detail::begin_run(list_tests(true), stop_test);
    if (!obstacle.empty()) skip(obstacle);
  }
};

}  // namespace

void init() {
  static bool done = false;
  if (std::exchange(done, true)) return;
  if (const auto wanted = detail::select_tests(list_tests(false))) {
    std::string filter = wanted->empty() ? "-*" : "";
    for (std::string name : *wanted) {
      // A filter cannot escape its two separators, which a type's name may hold.
      std::replace_if(
          name.begin(), name.end(), [](char c) { return c == ':' || c == '-'; }, '?');
      filter += name + ":";
    }
    testing::GTEST_FLAG(filter) = filter;
  }
  testing::UnitTest::GetInstance()->listeners().Append(new Listener);
  testing::AddGlobalTestEnvironment(new Machine);
}

}  // namespace paceline
