#include "import/traces.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "model/baseline.hpp"
#include "model/kernel_name.hpp"
#include "model/kernel_times.hpp"

namespace paceline {
namespace {

constexpr const char* kCutOff =
    "a process of it was killed, or left by _exit, before its trace was complete";

/// What the processes of one run of a test add up to.
struct Sum {
  Readings gauges;
  std::map<std::string, Kernel> kernels;
  std::map<std::array<std::string, 5>, double> sites;
  std::set<std::string> software;
  std::uint32_t shapes = 0;
  std::string device;
  std::string uuid;
  std::string fault;
  double open = 0;  ///< How many of its processes have begun it, and not finished.
  bool is_whole = false;
  bool is_untimed = false;
};

/// As in `libcublas 13.1.0.3`, from the names of their files.
std::set<std::string> versions_of(const trace_log::Chunk& log) {
  std::set<std::string> versions;
  for (const std::string& file : log.libraries) {
    const std::string stem =
        Path(file).filename().string().substr(0, Path(file).filename().string().find(".so"));
    for (const char* known : {"libcuda", "libcublas", "libcudnn", "libcufft", "libcusparse",
                              "libcusolver", "libnccl"}) {
      const std::string name = stem == known ? os::resolved(file).filename() : "";
      if (starts_with(name, stem + ".so."))
        versions.insert(stem + " " + name.substr(stem.size() + 4));
    }
  }
  return versions;
}

class Reader {
 public:
  explicit Reader(CodeIndex& code) : code_(code) {}

  void add(const trace_log::Chunk& log) {
    Attribution stacks(log, code_);
    const std::set<std::string> versions = versions_of(log);
    for (const double id : log.begun) {
      Sum& sum = sums_[id];
      ++sum.open;
      if (sum.device.empty()) std::tie(sum.device, sum.uuid) = std::tie(log.device, log.uuid);
      sum.software.insert(versions.begin(), versions.end());
    }
    for (const trace_log::Test& test : log.done) {
      Sum& sum = sums_[test.id];
      --sum.open;
      if (!test.fault.empty()) sum.fault = test.fault;
      sum.is_whole = sum.is_whole || stacks.is_whole();
      sum.is_untimed = sum.is_untimed || test.is_untimed;
      if (!stacks.has_pool())
        sum.gauges[kPeakBytes] = std::max(sum.gauges[kPeakBytes].value_or(0), test.peak_bytes);
      for (const trace_log::Work& work : test.work) add(work, stacks, sum);
      if (!test.work.empty()) spans_[log.uuid].push_back({&test, &log});
    }
  }

  /// Processes take turns on a GPU, and a kernel's time then holds the other's turn.
  void mark_overlaps() {
    for (auto& [uuid, spans] : spans_) {
      std::sort(spans.begin(), spans.end(),
                [](auto& a, auto& b) { return a.first->begin_us < b.first->begin_us; });
      for (auto a = spans.begin(); a != spans.end(); ++a) {
        for (auto b = a + 1; b != spans.end() && b->first->begin_us < a->first->end_us; ++b) {
          if (a->second != b->second)
            sums_[a->first->id].is_untimed = sums_[b->first->id].is_untimed = true;
        }
      }
    }
  }

  /// Nothing if it passed and made no CUDA call.
  std::optional<Measurement> measure(const TestRun& run, const std::string& usual_device);

 private:
  void add(const trace_log::Work& work, Attribution& stacks, Sum& sum);
  void add_pool(const TestRun& run, Sum& sum);

  CodeIndex& code_;
  std::map<double, Sum> sums_;
  std::map<std::string, std::string> short_names_;
  std::map<std::string, std::vector<std::pair<const trace_log::Test*, const trace_log::Chunk*>>>
      spans_;
};

void Reader::add(const trace_log::Work& work, Attribution& stacks, Sum& sum) {
  const std::string& gauge = stacks.name(work.gauge);
  const LibraryCaller caller = stacks.caller_of(work);
  if (caller.function.empty()) return;
  std::string call = stacks.name(work.call);
  if (gauge == kKernelLaunches) {
    const auto [name, is_new] = short_names_.try_emplace(call);
    if (is_new) name->second = distinct_kernel_name(call);
    Kernel& kernel = sum.kernels[call = name->second];
    if (kernel.name.empty())
      std::tie(kernel.name, kernel.grid, kernel.block) = std::tie(call, work.grid, work.block);
    kernel.launches += work.amount;
    kernel.time_us += work.time_us;
    sum.shapes += work.shapes;
    if (work.local_bytes > 0) {
      kernel.local_bytes = std::max(kernel.local_bytes, Number(work.local_bytes));
      sum.gauges[kSpillBytes] = std::max(sum.gauges[kSpillBytes], kernel.local_bytes);
      double& spill = sum.sites[{kSpillBytes, call, caller.function, caller.place, caller.entry}];
      spill = std::max(spill, work.local_bytes);
    }
  }
  sum.gauges[kBusyUs] = sum.gauges[kBusyUs].value_or(0) + work.time_us;
  sum.gauges[gauge] = sum.gauges[gauge].value_or(0) + work.amount;
  sum.sites[{gauge, call, caller.function, caller.place, caller.entry}] += work.amount;
}

void Reader::add_pool(const TestRun& run, Sum& sum) {
  sum.gauges[kPoolBytes] = run.pool_bytes;
  sum.gauges[kPoolPeakBytes] = run.pool_peak_bytes;
  for (const TestRun::PoolUse& use : run.pool_uses) {
    for (const TestRun::PoolUse::Line& line : use.stack) {
      const LibraryCaller caller =
          code_.python_caller(line.file, line.function, static_cast<std::uint64_t>(line.number));
      if (caller.function.empty()) continue;
      sum.sites[{kPoolPeakBytes, "a tensor", caller.function, caller.place}] += use.bytes;
      break;
    }
  }
}

void complete(Measurement& test) {
  test.setup.timer = kTraceTimer;
  for (const char* key : kTraceCounts) test.gauges.try_emplace(key, 0);
  std::string work;
  for (const char* key : kOperationCounts) work += std::to_string(test.gauges[key].value_or(0));
  for (const Kernel& each : test.kernels) work += each.name + " " + std::to_string(each.launches);
  test.traced.kernels = short_id(digest_of(work));
  std::stable_sort(test.kernels.begin(), test.kernels.end(),
                   [](auto& a, auto& b) { return a.time_us > b.time_us; });
}

std::optional<Measurement> Reader::measure(const TestRun& run, const std::string& usual_device) {
  using Outcome = TestRun::Outcome;
  const auto found = sums_.find(run.id);
  const auto absent = [&](Status status, std::string why) {
    return unmeasured(run.name, status, std::move(why), usual_device);
  };
  if (run.outcome == Outcome::skipped)
    return absent(Status::skipped, "the test skipped itself, or is expected to fail");
  if (run.outcome == Outcome::failed) return absent(Status::error, "the test failed");
  if (run.outcome == Outcome::unfinished) return absent(Status::error, "the test did not finish");
  if (found == sums_.end()) return std::nullopt;
  Sum& sum = found->second;
  if (!sum.fault.empty() || sum.open != 0)
    return absent(Status::unavailable, sum.fault.empty() ? kCutOff : sum.fault);
  if (sum.device.empty()) return std::nullopt;

  add_pool(run, sum);
  Measurement test = unmeasured(run.name, Status::measured, {}, sum.device);
  test.device.uuid = sum.uuid;
  test.gauges = std::move(sum.gauges);
  for (auto& [name, kernel] : sum.kernels) {
    kernel.time_us = round_to_digits(kernel.time_us, 5);
    test.kernels.push_back(std::move(kernel));
  }
  for (const auto& [key, count] : sum.sites)
    test.sites.push_back({key[0], key[1], key[2], key[3], count, key[4]});
  if (!run.software.empty()) sum.software.insert(run.software);
  Traced& traced = test.traced;
  traced.test = short_id(digest_of(run.source + (sum.is_whole ? " whole" : "")));
  traced.shapes = short_id(digest_of({sum.shapes}));
  traced.software = join({sum.software.begin(), sum.software.end()}, ", ");
  std::tie(traced.is_whole, traced.is_repeat, traced.is_untimed) =
      std::tie(sum.is_whole, run.is_repeat, sum.is_untimed);
  complete(test);
  return test;
}

}  // namespace

TracedRun read_traces(const std::vector<trace_log::Chunk>& logs, const std::vector<TestRun>& runs,
                      CodeIndex& code) {
  code.prepare(logs);
  Reader reader(code);
  TracedRun traced;
  std::string fault;
  for (const trace_log::Chunk& log : logs) {
    reader.add(log);
    if (traced.device.empty()) traced.device = log.device;
    if (!log.fault.empty()) fault = "it cannot be traced: " + log.fault;
  }
  reader.mark_overlaps();
  for (const TestRun& run : runs) {
    std::optional<Measurement> test = reader.measure(run, traced.device);
    // A process that cannot be traced does not know its tests, and any of them may have lost work.
    if (!fault.empty() && run.outcome == TestRun::Outcome::passed)
      test = unmeasured(run.name, Status::unavailable, fault, traced.device);
    if (test && (!run.is_repeat || has_work(*test)))
      traced.tests.insert_or_assign(run.name, std::move(*test));
  }
  return traced;
}

bool has_work(const Measurement& test) {
  return std::any_of(test.sites.begin(), test.sites.end(),
                     [](const Site& each) { return each.gauge != kPoolPeakBytes; });
}

Measurement as_kernel(const Measurement& test, const std::string& kernel, double local_bytes) {
  Measurement own = unmeasured(kernel_key(kernel), Status::measured, {}, test.device.name);
  own.gauges[kSpillBytes] = local_bytes;
  std::copy_if(test.sites.begin(), test.sites.end(), std::back_inserter(own.sites),
               [&](const Site& each) { return each.gauge == kSpillBytes && each.call == kernel; });
  own.traced.software = test.traced.software;
  for (const Kernel& each : test.kernels) {
    if (each.name == kernel) own.traced.block = threads_of(each);
  }
  own.limits = test.limits;
  complete(own);
  return own;
}

}  // namespace paceline
