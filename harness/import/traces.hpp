#pragma once

// From the logs of a traced run to a measurement of each test.

#include "import/attribution.hpp"
#include "model/measurement.hpp"

namespace paceline {

/// What the tests' runner says of one run of a test.
struct TestRun {
  enum class Outcome { unfinished, passed, failed, skipped };

  double id = 0;
  std::string name;
  Outcome outcome = Outcome::unfinished;
  std::string source{};  ///< A digest.
  bool is_repeat = false;
  double pool_bytes = 0;
  double pool_peak_bytes = 0;
  std::string software{};

  /// The bytes that one stack took from PyTorch's pool. Its innermost frame is the first.
  struct PoolUse {
    struct Line {
      std::string file;
      std::string function;
      double number = 0;
    };
    double bytes = 0;
    std::vector<Line> stack;
  };
  std::vector<PoolUse> pool_uses{};
};
constexpr std::array<std::string_view, 4> names(TestRun::Outcome /*tag*/) {
  return {"unfinished", "passed", "failed", "skipped"};
}

struct TracedRun {
  std::string device;  ///< Empty if no test used one.
  /// By name. A test that passed and made no CUDA call is not among them.
  std::map<std::string, Measurement> tests;
};

/// A test's repeat, if the library worked in that, stands for its first run.
TracedRun read_traces(const std::vector<trace_log::Chunk>& logs, const std::vector<TestRun>& runs,
                      CodeIndex& code);

/// Whether the library did anything in a measured test.
bool has_work(const Measurement& test);

/// One run of a test as a run of one of its kernels, which has this much local memory.
Measurement as_kernel(const Measurement& test, const std::string& kernel, double local_bytes);

}  // namespace paceline
